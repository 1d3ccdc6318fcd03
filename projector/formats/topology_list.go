package formats

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// listedPort is one end in the output of ibnetdiscover -p, which has a line for each port:
//
//	CA  4  1 0x11 4x QDR - SW  2  7 0x20 ( 'host' - 'leaf' )
//	SW  2  8 0x20 4x SDR                   'leaf'
//
// It gives only the GUIDs of ports, so each port of a host has to become a node of its own.
type listedPort struct {
	events.PortID
	kind events.NodeKind
	lid  events.LID
}

func (c *cursor) listedPort() (p listedPort, ok bool) {
	p.kind = c.kind()
	var hasLID, hasPort, hasGUID bool
	p.lid, hasLID = c.lid()
	p.Port, hasPort = c.port()
	p.Node, hasGUID = c.guid()
	return p, p.kind != "" && hasLID && hasPort && hasGUID
}

func (s *topologyParser) parseListed(line cursor) error {
	near, ok := line.listedPort()
	if !ok {
		return errForeign
	}
	ports, _, _ := bytes.Cut(line, []byte("'"))
	names := line[len(ports):]
	description, named := names.quoted("'")
	if !named {
		return errors.New("expected a description in single quotation marks; is the file cut short?")
	}
	line = ports
	if !bytes.Contains(ports, []byte("-")) {
		return s.listUncabled(near, description)
	}
	link := line.link()
	line.seek("-")
	far, ok := line.listedPort()
	description, peerName, both := bytes.Cut(description, []byte("' - '"))
	if !ok || !both {
		return errors.New("expected the kind, LID, port, GUID and description of the cable's far end")
	}
	if err := s.list(near, description); err != nil {
		return err
	}
	return s.plugIn(plug{id: near.PortID, peer: far.PortID, peerName: string(peerName), link: link})
}

func (s *topologyParser) listUncabled(p listedPort, description cursor) error {
	if p.kind != events.Switch {
		return nil
	}
	return s.list(p, description)
}

// list adds the port's node, or widens it to hold the port.
func (s *topologyParser) list(p listedPort, description cursor) error {
	facts := events.Node{GUID: p.Node, Kind: p.kind, Description: string(description)}
	if known := s.topology.Nodes[p.Node]; known != nil {
		if !p.belongsTo(known) {
			return fmt.Errorf("GUID %v already belongs to another node, on line %d", p.Node, s.nodeLines[p.Node])
		}
		facts = known.Node
	}
	facts.PortCount = max(facts.PortCount, p.Port)
	node, err := s.put(facts)
	addressed := &node.Ports[p.Port]
	if node.IsSwitch() {
		addressed = &node.Ports[0]
	}
	addressed.GUID, addressed.LID = p.Node, p.lid
	return err
}

func (p listedPort) belongsTo(node *fabric.Node) bool {
	return p.kind == node.Kind && (!node.IsSwitch() || p.lid == node.Ports[0].LID)
}
