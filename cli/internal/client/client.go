package client

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/natsapi"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

// A Client opens a target for one command. It is an api.Caller that opens it anew for each call.
type Client struct {
	Target
	Logger  *slog.Logger
	salvage salvage
}

// Call gives a command to the running server, and a query to whoever can answer it.
func (c *Client) Call(ctx context.Context, endpoint *api.Endpoint, request []byte) ([]byte, error) {
	open := c.Read
	if endpoint.Kind == api.Command {
		open = func(ctx context.Context) (*Source, error) { return c.Connect(ctx, embedded.Operator) }
	}
	source, err := open(ctx)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return source.Call(ctx, endpoint, request)
}

// Status first asks the master without opening the log, since that takes a quorum of the NATS servers.
func (c *Client) Status(ctx context.Context, r api.AtRequest) (api.StatusResult, error) {
	status, err := c.askMaster(ctx)
	if err == nil && status.LogTrouble != "" && r == (api.AtRequest{}) {
		return status, nil
	}
	return api.Status.Call(ctx, c, r)
}

func (c *Client) askMaster(ctx context.Context) (status api.StatusResult, err error) {
	name, err := c.fabricName()
	if err != nil || c.NATS == "" {
		return status, err
	}
	conn, err := c.Dial(c.NATS, embedded.Reader)
	if err != nil {
		return status, err
	}
	defer conn.Close()
	return api.Status.Call(ctx, natsapi.Client{Conn: conn, Fabric: name}, api.AtRequest{})
}

// Read opens the log for a command that changes nothing.
func (c *Client) Read(ctx context.Context) (*Source, error) {
	head, unread := c.Data.Head() // first, since a server that starts now would take it past the files that we open
	s, err := c.Connect(ctx, embedded.Reader)
	if errors.Is(err, embedded.ErrNoServer) {
		s, err = c.openFiles(ctx)
	}
	if err != nil {
		return nil, err
	}
	err = c.checkHead(ctx, s, head, unread)
	if err == nil && c.salvage.again {
		err = c.keepToSoundPart(ctx, s)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	c.salvage.possible = true
	return s, nil
}

func (c *Client) openFiles(ctx context.Context) (*Source, error) {
	name, err := c.fabricName()
	if err != nil {
		return nil, err
	}
	stored, err := embedded.OpenFiles(c.Data, name)
	if err != nil {
		return nil, err
	}
	s := &Source{Log: stream.OpenFiles(name, stored), data: c.Data, logger: c.Logger, disconnect: stored.Close}
	if err := c.noteDamage(ctx, s, stored.Inspect(embedded.LastServed(c.Data))); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Connect finds the running server.
func (c *Client) Connect(ctx context.Context, role embedded.Role) (*Source, error) {
	url, name, err := c.Locate()
	if err != nil {
		return nil, err
	}
	conn, err := c.Dial(url, role, nats.NoReconnect())
	// A cluster outlives this server, and so must a bridge, since hosts wait for its answers.
	if err == nil && (conn.ConnectedClusterName() != "" || role == embedded.IBBridge) {
		conn.Close()
		conn, err = c.Dial(url, role, stream.AlwaysReconnect)
	}
	if err != nil {
		return nil, err
	}
	log, err := stream.Open(ctx, conn, name)
	if err != nil {
		conn.Close()
		return nil, c.explainAbsence(name, err)
	}
	return &Source{Log: log, Conn: conn, Running: true, data: c.Data, logger: c.Logger, disconnect: conn.Close}, nil
}

// Locate returns where the running server is, and the name of its fabric.
func (c *Client) Locate() (url string, name events.Fabric, err error) {
	url, err = c.url()
	if err == nil {
		name, err = c.fabricName()
	}
	return url, name, err
}

func (c *Client) url() (string, error) {
	if c.NATS != "" {
		return c.NATS, nil
	}
	url, err := c.Data.URL()
	if errors.Is(err, embedded.ErrNoServer) {
		const advice = "start one with `fabricctl serve`, or give its --data"
		return "", fmt.Errorf("%w on %s: %s", embedded.ErrNoServer, c.Data, advice)
	}
	return url, err
}

// explainAbsence tells a log that was lost from one that never was.
func (c *Client) explainAbsence(name events.Fabric, err error) error {
	held, _ := c.Data.Fabric()
	head, _ := c.Data.Head()
	if errors.Is(err, jetstream.ErrStreamNotFound) && held == name && !c.Data.HoldsLog() && head.Seq > 0 {
		return head.CutOff(0)
	}
	return err
}
