package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// allHosts stands for every host, also those to come. It is OpenSM's word.
const allHosts = "ALL_CAS"

// A hostFinder finds the PortGUIDs that operators mean by names and GUIDs.
type hostFinder struct {
	state *projector.State
	known *fabric.Topology // with the nodes that have left, if any of those can be meant

	byHost map[string][]*fabric.Node // by the host's name, in lower case and with no domain
	byGUID map[events.GUID]*fabric.Node
}

// ports returns those of a host's name, of an adapter's name or NodeGUID, or a PortGUID itself.
// With every, a name that several adapters have stands for them all.
func (f *hostFinder) ports(word string, every bool) (ports []events.GUID, _ error) {
	guid, isGUID := guidIn(word)
	var nodes []*fabric.Node
	if isGUID {
		node := f.nodeOf(guid)
		if node == nil || !node.IsSwitch() && slices.Contains(f.portsOf(node), guid) {
			return []events.GUID{guid}, nil
		}
		nodes = []*fabric.Node{node}
	} else {
		nodes = f.named(word, every)
	}
	names, domain := map[string]bool{}, ""
	for _, node := range nodes {
		own := domainOf(node.Name())
		domain = cmp.Or(domain, own)
		switch {
		case node.Kind != events.Host:
			return nil, fmt.Errorf("%s is no host: only a file gives a %s its partitions", node.Name(), node.Kind)
		case names[node.Name()] && !every:
			return nil, fmt.Errorf("several adapters are called %q: give the GUIDs of those that you mean", node.Name())
		case own != "" && own != domain && !every:
			return nil, fmt.Errorf("hosts in %s and in %s are called %q: give the whole name", domain, own, word)
		}
		names[node.Name()], ports = true, append(ports, f.portsOf(node)...)
	}
	if len(ports) == 0 {
		return nil, unknownHost{fmt.Errorf("no host is called %q; one that has never been here needs its PortGUID, "+
			"and %s stands for all", word, allHosts)}
	}
	return ports, nil
}

type unknownHost struct{ error }

// guidIn takes no number that could be a LID or a host's name.
func guidIn(word string) (events.GUID, bool) {
	if len(word) == len("0002:c903:0000:0010") && strings.Count(word, ":") == 3 {
		word = "0x" + strings.ReplaceAll(word, ":", "")
	}
	guid, err := events.ParseGUID(word)
	spelt := strings.HasPrefix(strings.ToLower(word), "0x") || len(word) == len("0002c90300000010")
	return guid, err == nil && guid != 0 && spelt
}

func (f *hostFinder) nodeOf(guid events.GUID) *fabric.Node {
	if f.byGUID == nil {
		f.byGUID = make(map[events.GUID]*fabric.Node, len(f.known.Nodes))
		for _, node := range f.known.Nodes {
			for port := range node.Addressed() {
				f.byGUID[port.GUID] = node
			}
		}
	}
	if node := f.byGUID[guid]; node != nil {
		return node
	}
	return f.known.Nodes[guid]
}

// named passes over an adapter that has left if one with its name is here, unless every one is wanted.
func (f *hostFinder) named(word string, every bool) []*fabric.Node {
	if f.byHost == nil {
		f.byHost = make(map[string][]*fabric.Node, len(f.known.Nodes))
		for _, node := range f.known.Sorted() {
			host := fabric.HostName(strings.ToLower(node.Name()))
			f.byHost[host] = append(f.byHost[host], node)
		}
	}
	nodes, here := slices.Clone(f.byHost[fabric.HostName(strings.ToLower(word))]), map[string]bool{}
	nodes = slices.DeleteFunc(nodes, func(n *fabric.Node) bool { return !isCalled(n, word) })
	isHere := func(n *fabric.Node) bool {
		return f.state.Topology.Nodes[n.GUID] != nil || f.state.Unknown.Nodes[n.GUID] != nil
	}
	for _, node := range nodes {
		here[node.Name()] = here[node.Name()] || isHere(node)
	}
	return slices.DeleteFunc(nodes, func(n *fabric.Node) bool { return !every && here[n.Name()] && !isHere(n) })
}

// isCalled says whether a word that has a node's host name means that node. It is stricter than a fabric.Directory,
// which also takes a LID, another domain, and the name that a node with an alias gives itself.
func isCalled(n *fabric.Node, word string) bool {
	if strings.Contains(word, " ") {
		return strings.EqualFold(word, n.Name())
	}
	asked, own := domainOf(word), domainOf(n.Name())
	return asked == "" || own == "" || asked == own
}

// domainOf returns that of the host in a node's name, in lower case, or "".
func domainOf(name string) string {
	host, _, _ := strings.Cut(strings.ToLower(name), " ")
	return strings.TrimPrefix(host[len(fabric.HostName(host)):], ".")
}

// portsOf includes a port that is down, if it has ever had a PKey table.
func (f *hostFinder) portsOf(node *fabric.Node) (ports []events.GUID) {
	for _, port := range node.Ports[1:] {
		if port.GUID == 0 {
			port.GUID = f.state.PKeyTables[port.PortID].GUID
		}
		if port.GUID != 0 {
			ports = append(ports, port.GUID)
		}
	}
	return ports
}
