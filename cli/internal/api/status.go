package api

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/router"
)

// Status says what is broken, whether the fabric has converged, and what is in it.
var Status = query("status", status)

// StatusResult is the answer of Status.
type StatusResult struct {
	Fabric  events.Fabric  `json:"fabric"`
	Running bool           `json:"running"`
	Faults  faults.Summary `json:"faults"`
	projector.Status
}

func status(ctx context.Context, s *Service, asked AtRequest) (StatusResult, error) {
	if s.Manager != nil && asked.At == (projector.When{}) {
		return liveStatus(ctx, s)
	}
	v, err := s.viewAt(ctx, asked.At)
	if err != nil {
		return StatusResult{}, err
	}
	r := StatusResult{s.Log.Fabric(), s.Manager != nil, v.summary, v.status}
	if s.Incomplete != "" {
		r.LogTrouble = "the log is damaged: " + s.Incomplete
	}
	return r, nil
}

// liveStatus answers from memory if the log does not, since that is when it is needed most.
func liveStatus(ctx context.Context, s *Service) (status StatusResult, err error) {
	const timeout = 2 * time.Second
	soon, cancel := context.WithTimeoutCause(ctx, timeout, stream.ErrOutage)
	defer cancel()
	read := func(state *projector.State) {
		found := s.Manager.Faults.Of(state, time.Now())
		status = StatusResult{s.Log.Fabric(), true, faults.Summarise(found), router.Status(state)}
	}
	unread := s.Manager.Projection.View(soon, read)
	if unread != nil {
		err = s.Manager.Projection.Await(ctx, func(state *projector.State) bool {
			read(state)
			return true
		})
	}
	if !errors.Is(unread, stream.ErrOutage) && !stream.Unreadable(unread) {
		unread = nil // the projection is only busy
	}
	trouble := cmp.Or(s.Manager.LogHealth(), unread)
	if trouble != nil {
		status.LogTrouble = trouble.Error()
	}
	if s.Log.Stalled() != nil || unread != nil { // what the bridge has found is not in the state yet
		status.Converged, status.Waiting = false, "the log to take events"
	}
	return status, err
}
