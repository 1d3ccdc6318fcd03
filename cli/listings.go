package cli

import (
	"fmt"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
)

type (
	switchesCommand struct {
		Name string `arg:"" optional:"" predictor:"node" help:"Only this switch."`
		atFlag
		csvFlag
	}
	hostsCommand struct {
		Name string `arg:"" optional:"" predictor:"node" help:"Only this host, or the hosts on this switch."`
		atFlag
		csvFlag
	}
	linksCommand struct {
		Node     string `arg:"" optional:"" predictor:"node" help:"Only this node's."`
		Drained  bool   `help:"Only those that are drained."`
		Disabled bool   `help:"Only those whose port is disabled, by anyone."`
		Degraded bool   `name:"ailing" help:"Only those that are quarantined, slow or unresponsive."`
		atFlag
		csvFlag
	}
)

func (l switchesCommand) Run(c *call) error {
	list, err := api.Switches.Call(c.ctx, c.client, api.ListRequest{At: l.At.point(), Node: l.Name})
	if err != nil {
		return err
	}
	return c.list(l.csvFlag, switchList(list))
}

func (l hostsCommand) Run(c *call) error {
	list, err := api.Hosts.Call(c.ctx, c.client, api.ListRequest{At: l.At.point(), Node: l.Name})
	if err != nil {
		return err
	}
	return c.list(l.csvFlag, hostList(list))
}

func (l linksCommand) Run(c *call) error {
	request := api.LinksRequest{Drained: l.Drained, Disabled: l.Disabled, Degraded: l.Degraded}
	request.At, request.Node = l.At.point(), l.Node
	list, err := api.Links.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	return c.list(l.csvFlag, linkList(list))
}

type (
	switchList []history.Switch
	hostList   []history.Link
	linkList   []history.Link
)

func (list switchList) write(s *sheet) {
	s.line("SWITCH", "GUID", "LID", "PORTS", "HOSTS", "MODEL", "FIRMWARE", "LINKS")
	s.spare("GUID", "PORTS", "LID")
	for _, one := range list {
		links := count(one.Links)
		if one.Unknown {
			links += " when last seen; now unknown"
		}
		s.line(one.Name, one.GUID.String(), number(one.LID), number(one.Ports), count(one.Hosts),
			dash(one.Model), dash(one.Firmware), links)
	}
}

func (list hostList) write(s *sheet) {
	s.line("HOST", "GUID", "LID", "SWITCH", "RATE", "MODEL", "FIRMWARE", "STATE")
	s.spare("GUID", "LID", "MODEL", "FIRMWARE")
	for _, link := range list {
		host, peer := link.NamedPort.String(), link.Peer.String()
		s.line(host, link.Node.String(), number(link.LID), peer, dash(link.Rate),
			dash(link.Model), dash(link.Firmware), linkState(link))
	}
}

func (list linkList) write(s *sheet) {
	s.line("FROM", "TO", "RATE", "STATE")
	for _, link := range list {
		s.line(link.NamedPort.String(), dash(link.Peer.String()), dash(link.Rate), linkState(link))
	}
}

func linkState(link history.Link) string {
	state := string(link.State)
	if link.State == events.Unresponsive {
		state = "unresponsive"
	}
	if link.Duplicate != 0 {
		state = "left out for the duplicate GUID " + link.Duplicate.String()
	}
	switch {
	case link.Disabled && link.Request == events.DisablePort:
		state = fmt.Sprintf("disabled by event %d", link.RequestedBy)
	case link.Disabled && link.Request == "":
		state = "disabled by somebody else"
	case link.Request != "":
		state += fmt.Sprintf(", drained for the %s of event %d", link.Request, link.RequestedBy)
	}
	if link.Drained != 0 {
		state += fmt.Sprintf(", drained by event %d", link.Drained)
	}
	if link.Quarantined != 0 {
		state += fmt.Sprintf(", quarantined by event %d", link.Quarantined)
	}
	if link.Expected != "" {
		state += ", slower than " + link.Expected
	}
	return state
}
