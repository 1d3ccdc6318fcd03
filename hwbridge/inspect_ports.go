package hwbridge

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sa"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

func (i *inspection) judgeLink(p *port) {
	switch state := p.state(); {
	case state == events.Down && p == i.view.origin:
		i.Breaks.Add(preflight.Reach, "our own port is down, so it sees no fabric", i.place(p))
	case state == events.Unresponsive && p.info.State == mad.Active:
		i.Breaks.Add(preflight.Reach, "what is behind an active link does not answer, and would lose its routes; it may have another M_Key", i.place(p))
	case state == events.Unresponsive:
		i.Unknown.Add(preflight.Reach, "what is behind a link that is up but does not answer", i.place(p))
	}
	if p.peer == nil || p.end().Compare(p.peer.end()) > 0 {
		return
	}
	if p.state() == events.Waiting {
		i.Changes.Add(preflight.Reach, "links that carry nothing now become active, with the MTU and lanes that both ends allow", i.place(p))
		return
	}
	mtu, lanes := p.utmost()
	if mtu != p.info.NeighborMTU {
		i.Changes.Add(preflight.MTU, fmt.Sprintf("links go from %d to %d bytes, each when it next starts", p.info.NeighborMTU.Bytes(), mtu.Bytes()), i.place(p))
	}
	if lanes != p.info.OperationalVLs {
		i.Changes.Add(preflight.VLs, fmt.Sprintf("links go from %d to %d lanes, each when it next starts", p.info.OperationalVLs.Count(), lanes.Count()), i.place(p))
	}
}

func (i *inspection) judgeEndPort(p *port) {
	switch info := p.info; {
	case info.MKey != 0 && info.MKey != i.Keys.MKey, info.MKey == 0 && info.MKeyProtectBits > 0: // it shows 0 to a wrong key
		i.Breaks.Add(preflight.MKey, "ports have another M_Key, and would refuse every write; give it with --keys", i.place(p))
	case i.Keys.Require(p.name(), mKeyOptions(info)) != nil:
		i.Breaks.Add(preflight.MKey, "ports have a protection level or lease that --keys does not give", i.place(p))
	case info.MKey != 0 && i.Keys.Unlock:
		i.Changes.Add(preflight.MKey, "ports lose their M_Key", i.place(p))
	case info.MKey != i.Keys.protect(info).MKey:
		i.Changes.Add(preflight.MKey, "open ports get our M_Key, which every other manager then needs too", i.place(p))
	}
	if p.info.State == mad.Active && p.info.GIDPrefix != i.prefix() && p.info.GIDPrefix != 0 {
		i.Changes.Add(preflight.LIDs, fmt.Sprintf("ports get the subnet prefix %v, and so another GID", i.prefix()), i.place(p))
	}
	if p.info.MasterSMSL != 0 {
		i.Changes.Add(preflight.VLs, "ports use a level above 0, so paths have levels now; ours replace them in new connections only", i.place(p))
	}
}

func (i *inspection) judgeFeatures(p *port) {
	if p.owner.Kind == events.Router {
		i.Breaks.Add(preflight.Routers, "we give no paths to other subnets, so traffic through routers would stop", i.place(p))
	}
	switch answer, isSwitch := i.answers[p], p.owner.isSwitch(); {
	case answer.inUse && isSwitch:
		i.Breaks.Add(preflight.Adaptive, "switches route adaptively, by tables that we neither keep up nor check for credit loops", i.place(p))
	case answer.inUse:
		i.Breaks.Add(preflight.Virtual, "hosts have virtual ports, which would get no paths, partitions or groups", i.place(p))
	case answer.unknown && isSwitch:
		i.Unknown.Add(preflight.Adaptive, "whether switches route adaptively that are not Nvidia's, or do not say", i.place(p))
	case answer.unknown:
		i.Unknown.Add(preflight.Virtual, "whether ports that could have virtual ones do have them", i.place(p))
	}
}

func (i *inspection) judgePartitions(p *port, keys []events.PKey) {
	held, guard := p.keyed.table, p.guard()
	if held == nil || guard != nil && guard.keyed.table == nil {
		i.Unknown.Add(preflight.Partitions, "the partitions of ports that do not tell them", i.place(p))
		return
	}
	want, left := held.rearranged(keys)
	if len(left) > 0 {
		i.Breaks.Add(preflight.Partitions, "ports have no room for all their partitions", i.place(p))
	}
	changes := keyChanges(held, want)
	for _, what := range changes {
		i.Changes.Add(preflight.Partitions, what, i.place(p))
	}
	if guard == nil {
		return
	}
	if len(changes) == 0 && !guard.keyed.table.equal(want.packed(guard.keyRoom())) {
		i.Changes.Add(preflight.Partitions, "switch ports get the partitions of their hosts", i.place(guard))
	}
	if in, out := guard.checks(want); guard.misenforces(want) && (in || out) {
		i.Changes.Add(preflight.Partitions, "switch ports begin to enforce partitions", i.place(guard))
	} else if guard.misenforces(want) {
		i.Changes.Add(preflight.Partitions, "switch ports cease to enforce partitions", i.place(guard))
	}
}

func (i *inspection) judgeGroups(p *port, keys []events.PKey) {
	if p.owner.isSwitch() {
		return
	}
	for _, key := range keys {
		for _, group := range i.groups[key.Number()] {
			if !sa.Carries(p.status(), group) {
				i.Changes.Add(preflight.Multicast, fmt.Sprintf("ports cannot join %v: its MTU or rate is above their links'", group.MGID), i.place(p))
			}
		}
	}
}

// keyChanges words what happens to each partition of a port.
func keyChanges(held, want keyTable) (changes []string) {
	membership := map[bool]string{true: "full", false: "limited"}
	for at, key := range held {
		other, same := slices.Contains(want, key^events.Full), slices.Contains(want, key)
		switch {
		case isFree(key) || want[at] == key:
		case same:
			changes = append(changes, fmt.Sprintf("%s moves to another index, which breaks the connections in it", key.Number()))
		case other:
			changes = append(changes, fmt.Sprintf("%s members of %s become %s", membership[key.IsFull()], key.Number(), membership[!key.IsFull()]))
		default:
			changes = append(changes, fmt.Sprintf("ports leave %s, which the configuration does not give them", key.Number()))
		}
	}
	for _, key := range want {
		if !isFree(key) && !slices.Contains(held, key) && !slices.Contains(held, key^events.Full) {
			changes = append(changes, fmt.Sprintf("ports join %s as %s members", key.Number(), membership[key.IsFull()]))
		}
	}
	return changes
}
