package cli

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
)

type (
	switchesCommand struct {
		Name string `arg:"" optional:"" predictor:"node" help:"Only this switch."`
		atFlag
	}
	hostsCommand struct {
		Name string `arg:"" optional:"" predictor:"node" help:"Only this host, or the hosts on this switch."`
		atFlag
	}
	linksCommand struct {
		Node    string `arg:"" optional:"" predictor:"node" help:"Only this node's."`
		Drained bool   `help:"Only those that are drained."`
		Ailing  bool   `help:"Only those that are quarantined, slow or unresponsive."`
		atFlag
	}
)

func (l switchesCommand) Run(c *call) error {
	state, err := c.stateAt(l.At)
	if err != nil {
		return err
	}
	list := history.Switches(state)
	if l.Name == "" {
		return c.show(switchList(list))
	}
	places, err := state.LastKnown().PortIDs(l.Name)
	if err != nil {
		return err
	}
	list = slices.DeleteFunc(list, func(one history.Switch) bool { return one.GUID != places[0].Node })
	if len(list) == 0 {
		return fmt.Errorf("%q is not a switch: `fabricctl hosts` lists the hosts", l.Name)
	}
	return c.show(switchList(list))
}

func (l hostsCommand) Run(c *call) error {
	state, err := c.stateAt(l.At)
	if err != nil {
		return err
	}
	list := history.Hosts(state)
	if l.Name == "" {
		return c.show(hostList(list))
	}
	places, err := state.LastKnown().PortIDs(l.Name)
	if err != nil {
		return err
	}
	named := func(port events.PortID) bool {
		return slices.Contains(places, port) || slices.Contains(places, events.PortID{Node: port.Node})
	}
	return c.show(hostList(slices.DeleteFunc(list, func(link history.Link) bool {
		return !named(link.PortID) && !named(link.Peer.PortID)
	})))
}

func (l linksCommand) Run(c *call) error {
	state, err := c.stateAt(l.At)
	if err != nil {
		return err
	}
	var places []events.PortID
	if l.Node != "" {
		places, err = state.LastKnown().PortIDs(l.Node)
		if err != nil {
			return err
		}
	}
	links := history.Links(state, places)
	return c.show(linkList(slices.DeleteFunc(links, func(link history.Link) bool {
		well := link.Quarantined == 0 && link.Expected == "" && link.State != events.Unresponsive
		return l.Drained && link.Drained == 0 || l.Ailing && well
	})))
}

type (
	switchList []history.Switch
	hostList   []history.Link
	linkList   []history.Link
)

func (list switchList) write(s *sheet) {
	s.line("SWITCH", "GUID", "LID", "PORTS", "HOSTS", "LINKS")
	for _, one := range list {
		links := count(one.Links)
		if one.Unknown {
			links += " when last seen; now unknown"
		}
		s.line(one.Name, one.GUID.String(), number(one.LID), number(one.Ports), count(one.Hosts), links)
	}
}

func (list hostList) write(s *sheet) {
	s.line("HOST", "GUID", "LID", "SWITCH", "RATE", "STATE")
	for _, link := range list {
		s.line(link.NamedPort.String(), link.Node.String(), number(link.LID), link.Peer.String(), dash(link.Rate), linkState(link))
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
	if link.Duplicate != 0 {
		state = "left out for the duplicate GUID " + link.Duplicate.String()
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
