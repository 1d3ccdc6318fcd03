package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet/feed"
)

var errServerLost = errors.New("the server went away")

// RunEthernetBridge runs the bridge of a switch or a host. It outlasts the server: once that has been reached, it is
// sought again for as long as it takes.
func RunEthernetBridge(ctx context.Context, c *client.Client, name events.Name, run func(*feed.Feed) error) error {
	const retry = time.Second
	source, err := c.Connect(ctx, embedded.Bridge)
	for err == nil {
		err = feedBridge(ctx, source, events.ByEthernet(name), run)
		if !errors.Is(err, errServerLost) || ctx.Err() != nil {
			break
		}
		c.Logger.Warn("waiting for the server to come back")
		for err != nil && sleep(ctx, retry) {
			source, err = c.Connect(ctx, embedded.Bridge)
		}
	}
	if errors.Is(err, stream.ErrFenced) {
		return api.Fault(fmt.Errorf("%w: is another bridge running under the name %s?", err, name))
	}
	return err
}

// feedBridge runs a bridge for as long as a source's connection lasts, and then closes it.
func feedBridge(ctx context.Context, s *client.Source, author events.Author, run func(*feed.Feed) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer s.Close()
	defer cancel()
	defer func() {
		if !s.Conn.IsConnected() || errors.Is(err, nats.ErrNoResponders) {
			err = errServerLost
		}
	}()
	s.Conn.SetClosedHandler(func(*nats.Conn) { cancel() })
	state, err := s.State(ctx, projector.When{})
	if err != nil {
		return err
	}
	f, err := feed.Follow(ctx, s.Log, author, state.Ethernet, state.Seq)
	if err != nil {
		return err
	}
	return run(f)
}
