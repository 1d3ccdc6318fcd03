// Package qos says what the settings of QoS mean: which SL2VL and VLArb tables a port gets, and which SL and limits
// a path gets. It follows OpenSM, so that a site's files give the same fabric.
package qos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const (
	// UsualVLs is how many data VLs a link is taken to have where that is not known, as in a topology file.
	UsualVLs = 8
	// MostVLs is how many a link can have.
	MostVLs = 15

	// usualVLArbCap is how many entries of each VLArb table count. Devices seldom have room for more.
	usualVLArbCap = 8
	// noHighLimit is the VLHighLimit at which low priority gets a turn only when high has nothing to send.
	noHighLimit = 255
	// onePacket is a weight, in units of 64 bytes, that lets one packet of the largest MTU pass.
	onePacket = 64
)

// Kinds lists the kinds of port.
var Kinds = []events.PortKind{events.SwitchPort, events.CAPort, events.SwitchPort0, events.RouterPort}

// KindOf returns the kind of a node's port.
func KindOf(node events.NodeKind, port events.Port) events.PortKind {
	switch {
	case node == events.Host:
		return events.CAPort
	case node == events.Router:
		return events.RouterPort
	case port == 0:
		return events.SwitchPort0
	}
	return events.SwitchPort
}

// Defaults returns OpenSM's tables: SL n is VL n, VL 0 alone has high priority, and all weights are equal.
func Defaults() (t events.VLTables) {
	for vl := range events.VL(MostVLs) {
		t.SL2VL[vl] = vl
		t.Low, t.High = append(t.Low, events.VLWeight{VL: vl, Weight: 4}), append(t.High, events.VLWeight{VL: vl})
	}
	t.SL2VL[15], t.Low[0].Weight, t.High[0].Weight = 7, 0, 4
	return t
}

// EqualShares returns the tables for QoS turned off: SL n is VL n, and each VL has one turn of low priority.
func EqualShares(vls uint8) (t events.VLTables) {
	for sl := range t.SL2VL {
		t.SL2VL[sl] = events.VL(uint8(sl) % vls)
	}
	for vl := range events.VL(vls) {
		t.Low = append(t.Low, events.VLWeight{VL: vl, Weight: onePacket})
	}
	return t
}

// Tables returns those of a port whose link has so many data VLs, or 0 if that is not known.
func Tables(q projector.QoS, kind events.PortKind, vls uint8) events.VLTables {
	vls = cmp.Or(vls, UsualVLs)
	if !q.On() {
		return EqualShares(vls)
	}
	vls = min(vls, cmp.Or(q.MaxVLs, vls))
	for _, given := range q.Tables {
		if given.Kind == kind {
			return Wrap(given.VLTables, vls)
		}
	}
	return Wrap(Defaults(), vls)
}

// Wrap returns tables that name only the first VLs. Of 8 VLs, VL 9 becomes VL 1.
func Wrap(t events.VLTables, vls uint8) events.VLTables {
	for sl, vl := range t.SL2VL {
		if vl != events.DropVL {
			t.SL2VL[sl] = vl % events.VL(vls)
		}
	}
	t.Low, t.High = slices.Clone(t.Low), slices.Clone(t.High)
	for _, entries := range [][]events.VLWeight{t.Low, t.High} {
		for i := range entries {
			entries[i].VL %= events.VL(vls)
		}
	}
	return t
}

// SL2VLs returns the map that settings give each cabled port.
func SL2VLs(q projector.QoS, t *fabric.Topology) fabric.SL2VLs {
	tables, set := NewTableSet(q), fabric.SL2VLs{}
	for _, node := range t.Nodes {
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Cabled() {
				set[port.PortID] = tables.Of(node, port).SL2VL
			}
		}
	}
	return set
}

// PossibleSL2VLs returns sets of maps such that each port holds its map from one of them. There are several where
// the log does not have a port's tables, as after a restart in the middle of a change.
func PossibleSL2VLs(s *projector.State) (sets []fabric.SL2VLs) {
	held := s.VLs.SL2VLs()
	if !s.QoS.InForce.On() && len(s.QoS.Stray) == 0 {
		return []fabric.SL2VLs{held}
	}
	for _, q := range append([]projector.QoS{s.QoS.InForce}, s.QoS.Stray...) {
		set := SL2VLs(q, s.Topology)
		maps.Copy(set, held)
		if !slices.ContainsFunc(sets, func(other fabric.SL2VLs) bool { return maps.Equal(set, other) }) {
			sets = append(sets, set)
		}
	}
	return sets
}

// A TableSet has the tables of one QoS, each made once.
type TableSet struct {
	qos  projector.QoS
	made map[portType]*events.VLTables
}

type portType struct {
	kind events.PortKind
	vls  uint8
}

// NewTableSet returns the set for some settings.
func NewTableSet(q projector.QoS) TableSet { return TableSet{q, map[portType]*events.VLTables{}} }

// Of returns a port's tables, which must not be edited. The log does not have the VLs of a port 0.
func (s TableSet) Of(node *fabric.Node, port *events.PortStatus) *events.VLTables {
	key := portType{KindOf(node.Kind, port.Port), port.Lanes}
	if port.Port == 0 {
		key.vls = MostVLs
	}
	if s.made[key] == nil {
		s.made[key] = new(Tables(s.qos, key.kind, key.vls))
	}
	return s.made[key]
}

// HasWeight says whether any of some VLArb entries gives a VL a turn.
func HasWeight(entries []events.VLWeight, vl events.VL) bool {
	return slices.ContainsFunc(entries, func(e events.VLWeight) bool { return e.VL == vl && e.Weight > 0 })
}

// turns says in which of the VLArb tables a VL has a weight that every port has room for.
func turns(t events.VLTables, vl events.VL) (low, high bool) {
	room := usualVLArbCap
	if slices.ContainsFunc(t.SL2VL[:], func(vl events.VL) bool { return vl >= UsualVLs && vl != events.DropVL }) {
		room = MostVLs
	}
	return HasWeight(t.Low[:min(room, len(t.Low))], vl), HasWeight(t.High[:min(room, len(t.High))], vl)
}

// Starves returns an error if packets on a VL may never be sent.
func Starves(t events.VLTables, vl events.VL) error {
	low, high := turns(t, vl)
	switch {
	case high:
		return nil
	case !low && (HasWeight(t.Low, vl) || HasWeight(t.High, vl)):
		return fmt.Errorf("VL %d would starve: its weight is not in the first %d entries of a VLArb table, "+
			"and ports seldom have more", vl, usualVLArbCap)
	case !low:
		return fmt.Errorf("VL %d would starve: neither VLArb table gives it a weight", vl)
	case t.HighLimit != noHighLimit:
		return nil
	}
	for _, other := range t.SL2VL {
		if _, first := turns(t, other); first {
			return fmt.Errorf("VL %d can starve: with a high limit of %d, VL %d never gives way to it",
				vl, noHighLimit, other)
		}
	}
	return nil
}

// Carries returns an error if the ports of some kind would drop or starve an SL, on links with so many VLs.
func Carries(q projector.QoS, vls uint8, sl events.SL) error {
	for _, kind := range Kinds {
		if kind == events.SwitchPort0 && sl != 0 { // it sends only MADs
			continue
		}
		t := Tables(q, kind, vls)
		if t.SL2VL[sl] == events.DropVL {
			return fmt.Errorf("%s ports map SL %d to VL 15, which drops its packets", kind, sl)
		}
		if err := Starves(t, t.SL2VL[sl]); err != nil {
			return fmt.Errorf("%s ports map SL %d to VL %d, and %w", kind, sl, t.SL2VL[sl], err)
		}
	}
	return nil
}

// Users says for each SL who is told to use it, or nothing.
type Users [16]string

// UsersOf returns the SLs that some settings hand out.
func UsersOf(q projector.QoS, partitions []events.Partition) (users Users) {
	if !q.On() {
		return users
	}
	for _, p := range partitions {
		users[q.PartitionSL(p)] = "partition " + p.Name
		for _, group := range p.Groups {
			if group.Level != 0 {
				users[group.Level] = "group " + group.MGID.String()
			}
		}
	}
	for _, rule := range q.Rules {
		users[rule.Level.SL] = "the QoS policy"
	}
	for _, class := range q.Classes {
		users[class.SL] = "class " + class.Name
	}
	users[0] = "the SA"
	return users
}

// CheckChange returns an error if new QoS or new partitions would drop or starve an SL that they hand out.
func CheckChange(before, after *projector.State) error {
	was, q := projector.QoSOf(before.Config), projector.QoSOf(after.Config)
	users := UsersOf(q, after.Partitions())
	for sl, user := range UsersOf(was, before.Partitions()) {
		if user != "" && q.SameTables(was) {
			users[sl] = "" // it may have been kept at a takeover
		}
	}
	if err := users.Check(q, UsualVLs); err != nil {
		return fmt.Errorf("the QoS is refused: %w", err)
	}
	return nil
}

// Check returns an error if settings would drop or starve an SL that is in use, on links with so many VLs.
func (u Users) Check(q projector.QoS, vls uint8) error {
	for sl, user := range u {
		if user == "" {
			continue
		}
		if err := Carries(q, vls, events.SL(sl)); err != nil {
			return fmt.Errorf("%s uses SL %d, but %w", user, sl, err)
		}
	}
	return nil
}
