package client

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/store"
)

// Archive has the manager take an export's events out of the log, or does so itself if none runs.
func (c *Client) Archive(ctx context.Context, s *Source, r api.ArchiveRequest) (events.Archive, error) {
	if s.Running {
		archive, err := api.Archive.Call(ctx, c, r)
		if c.NATS == "" || !errors.Is(err, nats.ErrNoResponders) {
			return archive, err
		}
	}
	archival := r.Archival(ctx, func(when projector.When) (*projector.State, error) { return s.State(ctx, when) })
	if c.NATS != "" {
		manager, err := c.Connect(ctx, embedded.Manager)
		if err != nil {
			return events.Archive{}, err
		}
		defer manager.Close()
		return archival.Run(ctx, manager.Log)
	}
	s.answerHere()
	s.local.borrow(ctx) // while the directory is not yet ours
	return embedded.Archive(ctx, c.Data, archival)
}

// BuildCache gives a directory that was just filled the cache that a server would build, so that queries need not
// read the whole log. They can do without, so a failure is only logged.
func (c *Client) BuildCache(ctx context.Context) {
	if err := c.buildCache(ctx); err != nil && ctx.Err() == nil {
		c.Logger.Warn("the cache was not built", "why", err)
	}
}

func (c *Client) buildCache(ctx context.Context) error {
	s, err := c.openFiles(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	_, release, err := c.Data.Claim("")
	if err != nil {
		return err
	}
	defer release()
	cache, err := store.Open(ctx, c.Data.Cache(), s.Log, c.Data.SaveHead, c.Logger)
	if err != nil {
		return err
	}
	return cache.Close()
}
