package server

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/natsapi"
	"github.com/fabricctl/fabricctl/cli/internal/web"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
)

// portFile has the console's last port. Where any free one will do, that one is tried first, so that pages which
// are open find the server again.
const portFile = "console.port"

// A console serves HTTP beside the manager.
type console struct {
	*web.Listener
	options Options
}

func listenForConsole(o Options) (*console, error) {
	o.Cabling = nil // it is large, and the console would keep it
	certificate, err := o.Target.Certificate()
	if err != nil {
		return nil, err
	}
	last, _ := os.ReadFile(o.Target.Data.Path(portFile))
	if host, anyPort := strings.CutSuffix(o.HTTP, ":0"); anyPort && len(last) > 0 {
		if listener, err := web.Listen(host+":"+string(last), certificate); err == nil {
			return &console{listener, o}, nil
		}
	}
	listener, err := web.Listen(o.HTTP, certificate)
	return &console{listener, o}, err
}

// start serves until ctx ends. Whatever fails here, the fabric is still managed.
func (c *console) start(ctx context.Context, group *errgroup.Group, leader *leaderTasks) {
	data, logger := c.options.Target.Data, c.options.Logger
	_, port, _ := net.SplitHostPort(c.Addr().String())
	if last, _ := os.ReadFile(data.Path(portFile)); string(last) != port {
		_ = files.WriteBytes(data.Path(portFile), files.Private, []byte(port)) // a full disk must not stop a manager
	}
	standby := &api.Service{Log: leader.keeper.log, Projection: leader.projection}
	server := web.New(c.Listener, consoleSource{leader, standby}, web.TokenOf(data, logger), c.options.Version)
	logger.Info(web.Serving, "link", server.Link())
	if c.options.OnConsole != nil {
		c.options.OnConsole(server.Link())
	}
	group.Go(func() error {
		if err := server.Serve(ctx); ctx.Err() == nil {
			logger.Error("the console is no longer served", "why", err)
		}
		return nil
	})
}

// A consoleSource answers as the master. A standby asks the master, or with none reads the log itself.
type consoleSource struct {
	leader  *leaderTasks
	standby *api.Service
}

func (s consoleSource) Call(ctx context.Context, endpoint *api.Endpoint, request []byte) ([]byte, error) {
	if own := s.leader.offered.Load(); own != nil {
		return own.Call(ctx, endpoint, request)
	}
	master := natsapi.Client{Conn: s.leader.keeper.conn, Fabric: s.leader.keeper.fabric}
	result, err := master.Call(ctx, endpoint, request)
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, natsapi.ErrOtherVersion) {
		return s.standby.Call(ctx, endpoint, request)
	}
	return result, err
}

func (s consoleSource) Read(_ context.Context, read func(*stream.Log) error) error {
	return read(s.standby.Log)
}

func (s consoleSource) Yield(ctx context.Context) (managed bool) {
	cmp.Or(s.leader.offered.Load(), s.standby).Yield(ctx)
	return true
}
