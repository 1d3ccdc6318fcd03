package election

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

// aliveFor is how long after its last response an SM counts as alive.
const aliveFor = 4 * PollInterval

// A Peer is another SM, with what it last said of itself.
type Peer struct {
	mad.SMInfo
	Port         *subnet.Port
	Heard        time.Time // zero if it has never responded
	Unresponsive bool      // it has not responded since we last waited for it

	polled time.Time
}

// Peers keeps track of the other SMs.
type Peers struct {
	config      *Config
	heard       map[events.GUID]Peer
	masterHeard time.Time // when another master was last heard
}

// Ports returns the other ports that have IsSM. An observer may share its port with an SM.
func (ps *Peers) Ports() []*subnet.Port {
	ports, origin := ps.config.Subnet.OtherSMs(), ps.config.Subnet.Origin
	if ps.config.Observe && origin.Info.CapabilityMask&mad.IsSM != 0 {
		return slices.Insert(ports, 0, origin)
	}
	return ports
}

// All returns a Peer for each of the Ports.
func (ps *Peers) All() (peers []Peer) {
	for _, port := range ps.Ports() {
		peer := ps.heard[port.GUID]
		peer.Port = port
		peers = append(peers, peer)
	}
	return peers
}

// Trusted says whether an SM has our SMKey.
func (ps *Peers) Trusted(other mad.SMInfo) bool { return other.SMKey == ps.config.Keys.SMKey }

func (ps *Peers) record(other mad.SMInfo) {
	now := ps.config.Now()
	ps.heard[other.GUID] = Peer{SMInfo: other, Heard: now, polled: ps.heard[other.GUID].polled}
	if other.State == mad.Master {
		ps.masterHeard = now
	}
}

// best returns the SM of highest rank among those that match and have not timed out, or nil.
func (ps *Peers) best(match func(Peer) bool) (best *Peer) {
	if len(ps.heard) == 0 {
		return nil
	}
	for _, p := range ps.All() {
		recent := ps.config.Now().Sub(p.Heard) < ps.config.MasterTimeout
		if recent && match(p) && (best == nil || p.Outranks(best.SMInfo)) {
			best = &p
		}
	}
	return best
}

// bestAlive is best among the SMs that have our SMKey and are responding now.
func (ps *Peers) bestAlive(match func(Peer) bool) *Peer {
	return ps.best(func(p Peer) bool {
		return ps.Trusted(p.SMInfo) && !p.Unresponsive && ps.config.Now().Sub(p.Heard) < aliveFor && match(p)
	})
}

// get returns a Get that carries our GUID, where OpenSM's and sminfo's carry none. So another fabricctl knows
// that we hand over on no tie, and tells us its true state. The response goes to HandleSMInfo too.
func (ps *Peers) get(path mad.DRPath, reply madclient.Reply) *madclient.SMP {
	asker := mad.SMInfo{GUID: ps.config.Subnet.Origin.GUID}
	return &madclient.SMP{Path: path, Method: mad.Get, Attribute: mad.AttrSMInfo, Data: asker.Encode(), Reply: reply}
}

// askAll waits for every SM's response. A master does not wait twice for one that is unresponsive.
func (ps *Peers) askAll(asMaster bool) error {
	ports := ps.Ports()
	maps.DeleteFunc(ps.heard, func(guid events.GUID, _ Peer) bool {
		return !slices.ContainsFunc(ports, func(p *subnet.Port) bool { return p.GUID == guid })
	})
	for _, port := range ports {
		path, reachable := ps.config.Subnet.PathTo(port)
		if !reachable || asMaster && ps.heard[port.GUID].Unresponsive {
			continue
		}
		ps.config.MADs.Queue(ps.get(path, func(_ *mad.Data, err error) {
			peer := ps.heard[port.GUID]
			peer.Unresponsive = err != nil
			ps.heard[port.GUID] = peer
		}))
	}
	return ps.config.MADs.Finish()
}

// poll asks and does not wait, so that an SM which hangs delays no repair.
func (ps *Peers) poll() error {
	for _, port := range ps.Ports() {
		peer, now, interval := ps.heard[port.GUID], ps.config.Now(), PollInterval
		if now.Sub(peer.Heard) > ps.config.MasterTimeout {
			interval = ps.config.SweepInterval
		}
		path, reachable := ps.config.Subnet.PathTo(port)
		if !reachable || now.Sub(peer.polled) < interval {
			continue
		}
		peer.polled = now
		ps.heard[port.GUID] = peer
		if err := ps.config.MADs.Post(ps.get(path, nil)); err != nil {
			return err
		}
	}
	return nil
}
