package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/server"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/hwbridge/ethernet/preload"
	"github.com/fabricctl/fabricctl/projector/ethernet"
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
	router := &bridge.Switch{Name: name, Kernel: kernel, Sweep: s.Sweep, Logger: c.logger()}
	return c.untilStopped(server.RunSwitchBridge(c.ctx, c.client, router))
}

type roceHost struct {
	deviceFlags
	File    string   `arg:"" optional:"" type:"path" help:"A file to keep, as JSON, with the ports of registered jobs."`
	Address []string `placeholder:"IP" help:"An address from which it speaks RoCE; one for each rail (default: those in the log, and those of its RoCE ports)."`
	socketFlag
}

func (h roceHost) Run(c *call) error {
	options := bridge.HostOptions{File: h.File, Sysfs: "/sys/class/infiniband", Logger: c.logger()}
	name, err := h.name()
	if err != nil {
		return err
	}
	options.Name, options.Dial = name, server.HostDialer(c.client, name)
	for _, text := range h.Address {
		address, err := ethernet.ParseAddress(text)
		if err != nil {
			return err
		}
		options.Addresses = append(options.Addresses, address)
	}
	host := bridge.NewHost(options)
	group, ctx := errgroup.WithContext(c.ctx)
	programs, err := preload.Listen(h.Socket, host, options.Logger) // first, so that what survived is in the whole set
	switch {
	case err == nil:
		group.Go(func() error { return programs.Serve(ctx) })
	case h.File != "":
		options.Logger.Warn("only the file is kept, and no program is steered", "why", err)
	default:
		return fmt.Errorf("%w (--socket names another place)", err)
	}
	group.Go(func() error { return host.Run(ctx) })
	err = group.Wait()
	if errors.Is(err, bridge.ErrReplaced) {
		err = api.Fault(err)
	}
	return c.untilStopped(err)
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
	source, err := c.client.Connect(c.ctx, embedded.Bridge)
	if err != nil {
		return err
	}
	defer source.Close()
	writer, err := source.Log.Writer(c.ctx, events.ByTable)
	if err != nil {
		return api.Fault(err)
	}
	seq, err := writer.Append(c.ctx, time.Now(), 0, measured)
	if err != nil {
		return api.Fault(err)
	}
	r, err := api.RoCESteered.Call(c.ctx, source, api.SteeredRequest{After: seq})
	if err != nil {
		return api.Fault(err)
	}
	return c.print(steerReport(r))
}
