// Package faults says what is wrong with a fabric: one Fault for each cause. It only reads, and has no clock, so the
// same log or file always gives the same faults.
package faults

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A Fault is one thing that is wrong.
type Fault struct {
	ID       string     `json:"id"` // the same for as long as the same thing is wrong
	Kind     Kind       `json:"kind"`
	Severity Severity   `json:"severity"`
	Summary  string     `json:"summary"` // what is wrong and where, in one line
	Places   []Place    `json:"places"`  // a cable's fault has both its ports
	Names    []string   `json:"names"`   // of the places, in their order
	Hosts    []string   `json:"hosts"`   // that suffer, as Slurm calls them
	Since    *time.Time `json:"since"`   // null in a file, which has no past
	Advice   string     `json:"advice"`

	TakeOut  bool                  `json:"take_out"` // its hosts are cut off, or have the bad cable
	Accepted *projector.Acceptance `json:"accepted,omitzero"`

	// Variant tells apart faults of one kind at the same places, such as a link at half its rate and at a quarter.
	// It is part of the ID, so accepting one does not hide the other.
	Variant string `json:"-"`

	Away   []events.PortID `json:"-"` // the ports of hosts that nobody waits for, once it is accepted
	Forget []events.GUID   `json:"-"` // and the nodes out of reach that are then forgotten

	identity []Place         // stands in for Places in the ID, if those may change while the fault lasts
	lacksTo  []events.PortID // the switches to which uplinks are missing
}

// Kind is a class of fault. Scripts rely on these names.
type Kind string

// The kinds.
const (
	SwitchDown       Kind = "switch_down"
	Unreachable      Kind = "unreachable"
	Unresponsive     Kind = "unresponsive"
	NoRoute          Kind = "no_route"
	CreditLoop       Kind = "credit_loop"
	QoSRefused       Kind = "qos_refused"
	HostDown         Kind = "host_down"
	LinkDown         Kind = "link_down"
	DuplicateGUID    Kind = "duplicate_guid"
	LinkFlapping     Kind = "link_flapping"
	LinkErrors       Kind = "link_errors"
	LinkSlow         Kind = "link_slow"
	Congestion       Kind = "congestion"
	CableMiswired    Kind = "cable_miswired"
	CableMissing     Kind = "cable_missing"
	CableUnplanned   Kind = "cable_unplanned"
	PlanUnclear      Kind = "plan_unclear"
	Loopback         Kind = "loopback"
	UnevenUplinks    Kind = "uneven_uplinks"
	DuplicateName    Kind = "duplicate_name"
	FirmwareMismatch Kind = "firmware_mismatch"

	NodeReplaced       Kind = "node_replaced"
	ReplacementWaiting Kind = "replacement_waiting"

	// Only on Ethernet.
	SwitchUnmeasured Kind = "switch_unmeasured"
	BridgeUnheard    Kind = "bridge_unheard"
	LinkShared       Kind = "link_shared"
)

// Kinds has them all. Of two faults with one severity, the earlier kind is the worse.
var Kinds = []Kind{
	CreditLoop, NoRoute, SwitchDown, Unreachable, Unresponsive, DuplicateGUID, HostDown,
	LinkDown, LinkFlapping, LinkErrors, LinkSlow, Congestion, LinkShared, QoSRefused, SwitchUnmeasured, BridgeUnheard,
	CableMiswired, CableMissing, CableUnplanned, PlanUnclear,
	Loopback, UnevenUplinks, DuplicateName, FirmwareMismatch, NodeReplaced, ReplacementWaiting,
}

// Severity is how much a fault matters.
type Severity string

// The severities.
const (
	Critical Severity = "critical" // hosts are cut off, or a switch is lost
	Warning  Severity = "warning"  // traffic is slower or at risk
	Info     Severity = "info"     // no traffic suffers, or the work is planned
)

// Severities has them all, the worst first.
var Severities = []Severity{Critical, Warning, Info}

// A Place is a port, or with port 0 a node. Its text is 0xGUID:PORT or 0xGUID, and on Ethernet SWITCH:LINK or the
// name of a switch or a host.
type Place struct {
	events.PortID
	Ethernet string // in place of the PortID
}

func (p Place) String() string {
	switch {
	case p.Ethernet != "":
		return p.Ethernet
	case p.Port == 0:
		return p.Node.String()
	}
	return p.PortID.String()
}

// MarshalText is String.
func (p Place) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText undoes MarshalText.
func (p *Place) UnmarshalText(text []byte) error {
	node, port, _ := strings.Cut(string(text), ":")
	guid, notGUID := events.ParseGUID(node)
	number, notPort := strconv.ParseUint(cmp.Or(port, "0"), 10, 8)
	*p = Place{Ethernet: string(text)}
	if strings.HasPrefix(node, "0x") && notGUID == nil && notPort == nil {
		*p = Place{PortID: events.PortID{Node: guid, Port: events.Port(number)}}
	}
	return nil
}

func (p Place) compare(other Place) int {
	return cmp.Or(p.PortID.Compare(other.PortID), cmp.Compare(p.Ethernet, other.Ethernet))
}

// At returns ports as places.
func At(ports ...events.PortID) []Place {
	places := make([]Place, len(ports))
	for i, port := range ports {
		places[i] = Place{PortID: port}
	}
	return places
}

// identify derives the ID from what is wrong, where, and since when, so that an acceptance covers nothing else.
func (f *Fault) identify() {
	places, since := f.Places, int64(0)
	if f.identity != nil {
		places = f.identity
	}
	if f.Since != nil {
		since = f.Since.UnixNano()
	}
	sorted := slices.SortedFunc(slices.Values(places), Place.compare)
	sum := sha256.Sum256(fmt.Appendln(nil, f.Kind, sorted, f.Variant, since))
	f.ID = fmt.Sprintf("%x", sum[:5])
}

func worstFirst(a, b Fault) int {
	return cmp.Or(
		cmp.Compare(slices.Index(Severities, a.Severity), slices.Index(Severities, b.Severity)),
		cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind)),
		cmp.Compare(len(b.Hosts), len(a.Hosts)),
		slices.Compare(a.Names, b.Names),
		cmp.Compare(a.ID, b.ID),
	)
}

// IsAt says whether the fault has one of some places, in which port 0 stands for a whole node.
func (f Fault) IsAt(places []events.PortID) bool {
	return slices.ContainsFunc(f.Places, func(place Place) bool {
		return slices.Contains(places, place.PortID) || slices.Contains(places, events.PortID{Node: place.Node})
	})
}

// IsAtDevice says whether the fault is at an Ethernet host, at SWITCH:LINK, or anywhere on SWITCH.
func (f Fault) IsAtDevice(name string) bool {
	return slices.ContainsFunc(f.Places, func(place Place) bool {
		device, _, _ := strings.Cut(place.Ethernet, ":")
		return device != "" && (strings.EqualFold(device, name) || strings.EqualFold(place.Ethernet, name))
	})
}

// Acceptance returns the event by which an operator accepts the fault, or with undo no longer does.
func (f Fault) Acceptance(user, why string, undo bool) *events.Accept {
	asked := &events.Accept{Fault: f.ID, Summary: f.Summary, Away: f.Away, Forget: f.Forget}
	asked.User, asked.Why, asked.Undo = user, why, undo
	for _, place := range f.Places {
		if place.Ethernet == "" {
			asked.Places = append(asked.Places, place.PortID)
		}
	}
	return asked
}
