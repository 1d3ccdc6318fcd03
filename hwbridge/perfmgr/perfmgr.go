// Package perfmgr reads every port's error counters in rounds, and publishes those that rose. Nothing waits for a
// response, and a Get that is lost is not repeated, since the next round makes up for it.
package perfmgr

import (
	"log/slog"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

const (
	window      = 4   // Gets in flight
	maxReported = 256 // ports in one event; the others keep their rises for the next
)

// Config is what a PerfMgr is given.
type Config struct {
	Send     func(packet *mad.Packet, timeout time.Duration)
	Publish  func(cause events.Seq, body events.Body) error
	Subnet   *subnet.Subnet
	State    *projector.State
	Logger   *slog.Logger
	Now      func() time.Time
	Interval time.Duration // between rounds; 0 for never
}

// A PerfMgr is a round of readings, and what the rounds before it found.
type PerfMgr struct {
	Config
	counters map[events.PortID]*portCounters

	nextRound time.Time
	switches  []*subnet.Node // still to be read
	ports     []*subnet.Port // still to be read, of the switch in hand and of its hosts
	inFlight  []get
	lastTID   mad.TID

	risen     []*portCounters // in this round, and due to be reported
	saturated []*subnet.Port  // found with a counter at its top already

	asked, answered int // since the start
	loggedFirst     bool
}

type get struct {
	port    *subnet.Port
	tid     mad.TID
	overdue time.Time
}

// New returns a PerfMgr whose first round is due.
func New(config Config) *PerfMgr {
	return &PerfMgr{Config: config, counters: map[events.PortID]*portCounters{}}
}

// Step fills the window, and publishes a round that has ended.
func (m *PerfMgr) Step() error {
	if m.Interval <= 0 {
		return nil
	}
	now := m.Now()
	m.inFlight = slices.DeleteFunc(m.inFlight, func(g get) bool { return !now.Before(g.overdue) })
	if len(m.switches)+len(m.ports)+len(m.inFlight) == 0 {
		err := m.publishRound()
		if err != nil || now.Before(m.nextRound) {
			return err
		}
		m.nextRound, m.switches = now.Add(m.Interval), slices.Clone(m.Subnet.Switches)
	}
	for len(m.inFlight) < window && len(m.switches)+len(m.ports) > 0 {
		if len(m.ports) == 0 {
			m.ports, m.switches = cabledPorts(m.switches[0]), m.switches[1:]
			continue
		}
		m.ask(m.ports[0], now)
		m.ports = m.ports[1:]
	}
	return nil
}

// cabledPorts returns a switch's cabled ports, and those of its hosts.
func cabledPorts(n *subnet.Node) (ports []*subnet.Port) {
	for p := range n.AllPorts {
		switch {
		case p.Peer == nil:
		case p.Peer.Node.IsSwitch():
			ports = append(ports, p)
		default:
			ports = append(ports, p, p.Peer)
		}
	}
	return ports
}

func (m *PerfMgr) ask(p *subnet.Port, now time.Time) {
	agent := p.EndPort()
	if p.State() != events.Active || m.Subnet.ByLID[agent.Info.LID] != agent {
		return
	}
	packet := mad.AskCounters(agent.Info.LID, m.State.SL(m.Subnet.Origin.ID(), agent.ID()), p.Number)
	m.lastTID++
	m.asked++
	packet.SetTID(m.lastTID)
	m.inFlight = append(m.inFlight, get{p, m.lastTID, now.Add(madclient.Overdue)})
	m.Send(&packet, madclient.Timeout)
}

// Take takes any MAD of the performance management class.
func (m *PerfMgr) Take(packet *mad.Packet) {
	at := slices.IndexFunc(m.inFlight, func(g get) bool { return g.tid == packet.TID() })
	if at < 0 || !packet.Lost && !packet.IsAnswer() {
		return
	}
	p, read := m.inFlight[at].port, mad.DecodePortCounters(packet.Data())
	m.inFlight = slices.Delete(m.inFlight, at, at+1)
	valid := !packet.Lost && packet.Status() == mad.OK && packet.Attribute() == mad.AttrPortCounters
	if !valid || read.Port != p.Number || p.State() != events.Active {
		return
	}
	m.answered++
	c := m.counters[p.ID()]
	if c == nil || c.port != p || !c.current() {
		c = newPortCounters(p, read, m.Now())
		m.counters[p.ID()] = c
		if c.saturated() {
			m.saturated = append(m.saturated, p)
		}
		return
	}
	due := c.add(read, m.Now())
	if due {
		m.risen = append(m.risen, c)
	}
}

func (m *PerfMgr) publishRound() error {
	if !m.loggedFirst && m.asked > 0 {
		m.loggedFirst = true
		m.Logger.Info("error counters were first read", "ports", m.asked, "answered", m.answered)
	}
	if len(m.saturated) > 0 {
		const message = "some error counters are at their top, and show nothing until they are reset, " +
			"as by `perfquery -R`"
		m.Logger.Warn(message, "ports", len(m.saturated), "first", m.saturated[0].Name())
	}
	var ports []events.PortErrors
	for _, c := range m.risen {
		if c.current() && len(ports) < maxReported {
			ports = append(ports, c.report())
		}
	}
	m.risen, m.saturated = nil, nil
	if len(ports) == 0 {
		return nil
	}
	slices.SortFunc(ports, func(a, b events.PortErrors) int { return a.Compare(b.PortID) })
	return m.Publish(0, &events.Counters{Ports: ports})
}
