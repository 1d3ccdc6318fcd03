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
	s.line("SWITCH", "GUID", "LID", "PORTS", "HOSTS", "MODEL", "FIRMWARE", "LINKS", "TIER", "STATE")
	s.spare("GUID", "PORTS", "LID")
	var has fabricKinds
	for _, one := range list {
		links, state := count(one.Links), "-"
		if one.Unknown {
			links += " when last seen; now unknown"
		}
		guid, lid := has.add(one.Ethernet, one.GUID, one.LID)
		tier := "-"
		if one.Tier > 0 {
			tier = count(one.Tier)
		}
		if one.Ethernet {
			state = switchState(one)
		}
		s.line(one.Name, guid, lid, count(one.Ports), count(one.Hosts),
			dash(one.Model), dash(one.Firmware), links, tier, state)
	}
	has.trim(s, "TIER", "STATE")
}

func switchState(one history.Switch) string {
	state := "active"
	if one.Down {
		state = "down"
	}
	if one.Imported {
		state += ", as imported"
	}
	if one.Blind != "" {
		state += ", not measured: " + one.Blind
	}
	return state
}

func (list hostList) write(s *sheet) {
	s.line("HOST", "GUID", "LID", "ADDRESS", "SWITCH", "RATE", "MODEL", "FIRMWARE", "BRIDGE", "STATE")
	s.spare("GUID", "LID", "MODEL", "FIRMWARE")
	var has fabricKinds
	for _, link := range list {
		guid, lid := has.add(link.Ethernet, link.Node, link.LID)
		address := "-"
		if link.Ethernet {
			address = link.Address.String()
		}
		s.line(link.NamedPort.String(), guid, lid, address, dash(link.Peer.String()), dash(link.Rate),
			dash(link.Model), dash(link.Firmware), dash(link.Bridge), linkState(link))
	}
	has.trim(s, "ADDRESS", "BRIDGE")
}

func (list linkList) write(s *sheet) {
	s.line("FROM", "TO", "RATE", "FLOWS", "BACK", "STATE")
	var has fabricKinds
	for _, link := range list {
		has.add(link.Ethernet, 0, 0)
		flows, back := "-", "-"
		if link.Ethernet && !link.Address.IsValid() {
			flows, back = count(link.Flows), count(link.Back)
		}
		s.line(link.NamedPort.String(), dash(link.Peer.String()), dash(link.Rate), flows, back, linkState(link))
	}
	has.trim(s, "FLOWS", "BACK")
}

// fabricKinds says of which fabrics a listing has rows.
type fabricKinds struct{ infiniBand, ethernet bool }

// add takes a row, and returns its cells that only InfiniBand fills.
func (k *fabricKinds) add(ethernet bool, guid events.GUID, lid events.LID) (guidCell, lidCell string) {
	k.infiniBand, k.ethernet = k.infiniBand || !ethernet, k.ethernet || ethernet
	if ethernet {
		return "-", "-"
	}
	return guid.String(), number(lid)
}

// trim leaves out the columns of a fabric that has no row.
func (k *fabricKinds) trim(s *sheet, ofEthernet ...string) {
	if !k.ethernet {
		s.drop(ofEthernet...)
	} else if !k.infiniBand {
		s.drop("GUID", "LID", "RATE", "MODEL", "FIRMWARE")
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
