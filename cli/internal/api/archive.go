package api

import (
	"context"
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

// Archive takes the events that an export holds out of the log. The caller writes that file, so that an operator's key
// lets nobody write files as the server.
var Archive = command("archive", archive)

// ArchiveRequest names an export, which the server must be able to read.
type ArchiveRequest struct {
	File string     `json:"file"` // an absolute path
	Last events.Seq `json:"last"` // its last event
}

func archive(ctx context.Context, s *Service, r ArchiveRequest) (events.Archive, error) {
	if r.Last == 0 {
		return events.Archive{}, errors.New("the export has no event")
	}
	at := func(when projector.When) (*projector.State, error) { return s.Projection.At(ctx, when) }
	return r.Archival(ctx, at).Run(ctx, s.Log)
}

// Archival returns the request as a log takes it, given the states of that log.
func (r ArchiveRequest) Archival(
	ctx context.Context, at func(projector.When) (*projector.State, error),
) stream.Archival {
	snapshot := func() ([]byte, error) {
		state, err := at(projector.When{Seq: r.Last})
		if err != nil {
			return nil, err
		}
		return state.Snapshot()
	}
	return stream.Archival{File: r.File, Last: r.Last, Snapshot: snapshot, Progress: EventProgress(ctx, "comparing")}
}
