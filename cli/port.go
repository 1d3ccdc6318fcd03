package cli

import (
	"cmp"
	"fmt"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
)

type portCommands struct {
	Disable portDisable `cmd:"" help:"Drain a cable, and then disable its port."`
	Enable  portEnable  `cmd:"" help:"Enable a port, and let traffic back when its link is up."`
	Reset   portReset   `cmd:"" help:"Drain a cable, have its link train again, and let traffic back."`
}

type portFlags struct {
	placeFlags
	previewFlag
}

type isolateFlag struct {
	Force bool `help:"Go on even if that isolates hosts or the manager, or pairs must stop for a moment."`
}

type (
	portEnable  struct{ portFlags }
	portDisable struct {
		portFlags
		isolateFlag
	}
	portReset struct {
		portFlags
		isolateFlag
	}
)

func (p portDisable) Run(c *call) error { return p.change(c, events.DisablePort, p.Force) }
func (p portEnable) Run(c *call) error  { return p.change(c, events.EnablePort, false) }
func (p portReset) Run(c *call) error   { return p.change(c, events.ResetPort, p.Force) }

func (f portFlags) change(c *call, action events.PortAction, force bool) error {
	method := api.ChangePort
	if f.DryRun {
		method = api.PreviewPort
	}
	r, err := method.Call(c.ctx, c.client, api.PortRequest{PlaceRequest: f.request(), Action: action, Force: force})
	if err != nil {
		return err
	}
	err = c.print(portStateReport(r))
	for _, port := range r.Ports {
		if port.Problem != "" {
			err = cmp.Or(err, api.Fault(fmt.Errorf("the request is recorded, but %v %s", port.NamedPort, port.Problem)))
		}
	}
	if err != nil || r.Status == nil {
		return err
	}
	return api.RequireConverged(*r.Status)
}

type portStateReport api.PortResult

func (r portStateReport) rows() []row {
	var ports []string
	for _, port := range r.Ports {
		text := port.NamedPort.String()
		if port.Peer.Node != 0 {
			text += ", which leads to " + port.Peer.String()
		}
		ports = append(ports, text+": "+port.State)
	}
	if r.Preview != nil {
		rows := append(listed("would "+string(r.Action), ports), row{"would isolate", api.Some(r.Isolated)})
		return append(rows, previewRows(r.Preview)...)
	}
	return append(listed("port", ports), row{"isolated", api.Some(r.Isolated)}, row{"by event", number(r.Asked)})
}
