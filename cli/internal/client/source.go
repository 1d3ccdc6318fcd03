package client

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/natsapi"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

// A Source is a fabric's log, and an api.Caller for it.
type Source struct {
	Log     *stream.Log
	Conn    *nats.Conn // if it is Running
	Running bool       // the log is on a NATS server, and not read from its files

	data       embedded.Dir
	logger     *slog.Logger
	disconnect func()
	damage     *events.Damage  // the first that is known without reading
	incomplete string          // where the log ends, if it is the sound part of a damaged one
	local      *lazyProjection // once queries are answered here
}

// Close ends the connection, and removes what was built for it.
func (s *Source) Close() {
	s.disconnect()
	if s.local != nil {
		s.local.close()
	}
}

func (s *Source) answerHere() {
	if s.local == nil {
		s.local = &lazyProjection{log: s.Log, logger: s.logger}
		if s.damage == nil && s.incomplete == "" { // else the cache would know of events that the log has lost
			s.local.data = s.data
		}
	}
}

func (s *Source) manager() natsapi.Client {
	return natsapi.Client{Conn: s.Conn, Fabric: s.Log.Fabric()}
}

// unanswerable says whether no manager can take a call.
func unanswerable(err error) bool {
	return errors.Is(err, nats.ErrNoResponders) || errors.Is(err, natsapi.ErrOtherVersion) ||
		errors.Is(err, nats.ErrMaxPayload)
}

// Call asks the manager. A query that none can take is answered here, by the same code.
func (s *Source) Call(ctx context.Context, endpoint *api.Endpoint, request []byte) ([]byte, error) {
	if s.Running && s.local == nil {
		result, err := s.manager().Call(ctx, endpoint, request)
		if endpoint.Kind == api.Command && errors.Is(err, nats.ErrNoResponders) {
			return nil, fmt.Errorf("no master of this version manages fabric %q now: %w", s.Log.Fabric(), err)
		}
		if endpoint.Kind == api.Command || !unanswerable(err) {
			return result, err
		}
		if endpoint == api.Status.Endpoint && errors.Is(err, natsapi.ErrOtherVersion) {
			return nil, err // the log alone would say that no manager runs
		}
	}
	s.answerHere()
	service := api.Service{Log: s.Log, Projection: s.local, Incomplete: s.incomplete}
	result, err := service.Call(ctx, endpoint, request)
	if err != nil && s.local.dropDamagedCache() {
		return service.Call(ctx, endpoint, request)
	}
	return result, err
}

// State is for a program that goes on to fold the log itself, or that writes the whole fabric to files. It starts
// from the manager's checkpoint if it can read that.
func (s *Source) State(ctx context.Context, at projector.When) (*projector.State, error) {
	if s.Running && s.local == nil {
		snapshot, err := api.Checkpoint.Call(ctx, s.manager(), at)
		if err == nil && snapshot.Version == projector.SnapshotVersion {
			return projector.Restore(snapshot.Packed)
		}
		if err != nil && !unanswerable(err) {
			return nil, err
		}
	}
	s.answerHere()
	state, err := s.local.At(ctx, at)
	if err != nil && s.local.dropDamagedCache() {
		return s.local.At(ctx, at)
	}
	return state, err
}
