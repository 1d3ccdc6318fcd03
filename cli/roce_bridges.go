package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet/feed"
	"github.com/fabricctl/fabricctl/projector/ethernet/table"
)

type deviceFlags struct {
	Name string `help:"What the log calls it (default: this machine's short host name)."`
}

func (d deviceFlags) name() (events.Name, error) {
	if d.Name != "" {
		return ethernet.DeviceName(d.Name)
	}
	machine, err := os.Hostname()
	if err != nil {
		return "", fmt.Errorf("%w: give --name", err)
	}
	short, _, _ := strings.Cut(machine, ".")
	return ethernet.DeviceName(short)
}

type roceSwitch struct {
	deviceFlags
	Netns string        `placeholder:"PATH" help:"The network namespace that routes, such as /run/netns/data, if not the bridge's own."`
	Sweep time.Duration `default:"10s" help:"Time between sweeps, which find what netlink does not tell."`
}

func (s roceSwitch) Run(c *call) error {
	name, err := s.name()
	if err != nil {
		return err
	}
	if s.Sweep < 10*time.Millisecond {
		return errors.New("--sweep takes 10ms or more")
	}
	kernel, err := bridge.OpenKernel(s.Netns)
	if err != nil {
		return err
	}
	defer kernel.Close()
	logger := c.logger()
	return c.runEthernetBridge(name, logger, bridge.Switch{Name: name, Kernel: kernel, Sweep: s.Sweep, Logger: logger}.Run)
}

type roceHost struct {
	deviceFlags
	File    string `arg:"" type:"path" help:"The file to keep, as JSON."`
	Address string `placeholder:"IP" help:"The address from which it speaks RoCE. Needed unless the log knows it."`
}

func (h roceHost) Run(c *call) (err error) {
	host := bridge.Host{File: h.File, Logger: c.logger()}
	host.Name, err = h.name()
	if err != nil {
		return err
	}
	if h.Address != "" {
		host.Address, err = ethernet.ParseAddress(h.Address)
		if err != nil {
			return err
		}
	}
	return c.runEthernetBridge(host.Name, host.Logger, func(f *feed.Feed) error {
		if host.Address == (netip.Addr{}) {
			host.Address = f.Hosts[host.Name].Address
			if !host.Address.IsValid() {
				return fmt.Errorf("the log knows no host called %s: give its --address, or the --name that it has there", host.Name)
			}
		}
		return host.Run(f)
	})
}

var errServerLost = errors.New("the server went away")

// runEthernetBridge outlasts the server: once it has been reached, it is sought again for as long as it takes.
func (c *call) runEthernetBridge(name events.Name, logger *slog.Logger, run func(*feed.Feed) error) error {
	const retry = time.Second
	server, err := c.connect(embedded.Bridge)
	for err == nil {
		if err = server.feed(events.ByEthernet(name), run); !errors.Is(err, errServerLost) || c.ctx.Err() != nil {
			break
		}
		logger.Warn("waiting for the server to come back")
		for err != nil && c.ctx.Err() == nil {
			time.Sleep(retry)
			server, err = c.connect(embedded.Bridge)
		}
	}
	if errors.Is(err, stream.ErrFenced) {
		err = fault{fmt.Errorf("%w: is another bridge running under the name %s?", err, name)}
	}
	return c.untilStopped(err)
}

// feed runs a bridge for as long as this connection lasts, and then closes it.
func (s source) feed(author events.Author, run func(*feed.Feed) error) (err error) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer s.close()
	defer cancel()
	defer func() {
		if !s.conn.IsConnected() || errors.Is(err, nats.ErrNoResponders) {
			err = errServerLost
		}
	}()
	s.conn.SetClosedHandler(func(*nats.Conn) { cancel() })
	s.call = &call{globals: s.globals, ctx: ctx, out: s.out, log: s.log}
	state, err := s.state(projector.When{})
	if err != nil {
		return err
	}
	f, err := feed.Follow(ctx, s.Log, author, state.Ethernet, state.Seq)
	if err != nil {
		return err
	}
	return run(f)
}

type roceImport struct {
	File string `arg:"" help:"Lines of host, cable and ports. It replaces the table that was imported before."`
}

// Run appends as a bridge does, since a table may be far larger than a request can be.
func (i roceImport) Run(c *call) error {
	measured, err := table.Load(i.File)
	if err != nil {
		return err
	}
	server, err := c.connect(embedded.Bridge)
	if err != nil {
		return err
	}
	defer server.close()
	writer, err := server.Writer(c.ctx, events.ByTable)
	if err != nil {
		return fault{err}
	}
	seq, err := writer.Append(c.ctx, time.Now(), 0, measured)
	if err != nil {
		return fault{err}
	}
	r, err := steeredQuery.Ask(c.ctx, server.conn, server.Log.Fabric(), seq)
	if err != nil {
		return fault{err}
	}
	return c.print(r)
}
