package api

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/router"
)

// Status says whether the fabric has converged, and what is in it.
var Status = query("status", status)

// StatusResult is the answer of Status.
type StatusResult struct {
	Fabric  events.Fabric `json:"fabric"`
	Running bool          `json:"running"`
	projector.Status
}

func status(ctx context.Context, s *Service, _ None) (StatusResult, error) {
	if s.Manager != nil {
		live, err := liveStatus(ctx, s)
		return StatusResult{s.Log.Fabric(), true, live}, err
	}
	state, err := s.Projection.At(ctx, projector.When{})
	if err != nil {
		return StatusResult{}, err
	}
	r := StatusResult{s.Log.Fabric(), false, router.Status(state)}
	if s.Incomplete != "" {
		r.LogTrouble = "the log is damaged: " + s.Incomplete
	}
	return r, nil
}

// liveStatus answers from memory if the log does not, since that is when it is needed most.
func liveStatus(ctx context.Context, s *Service) (status projector.Status, err error) {
	const timeout = 2 * time.Second
	soon, cancel := context.WithTimeoutCause(ctx, timeout, stream.ErrOutage)
	defer cancel()
	unread := s.Manager.Projection.View(soon, func(state *projector.State) { status = router.Status(state) })
	if unread != nil {
		err = s.Manager.Projection.Await(ctx, func(state *projector.State) bool {
			status = router.Status(state)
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
