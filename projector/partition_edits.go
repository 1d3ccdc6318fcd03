package projector

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// PartitionEdits are what commands have made of the configuration's partitions, one for each PKey. They lie on top of
// any later file, each until a file says the same. Neither the list nor an item is changed in place.
type PartitionEdits []PartitionEdit

// A PartitionEdit has the members that commands put into a partition, or took out.
type PartitionEdit struct {
	events.Partition
	Creates bool       // it exists without the configuration
	Removed string     // the name of the configuration's partition with this PKey, which a command removed
	Seq     events.Seq // the latest command
}

// Grants says whether the edit gives anyone the PKey, or may.
func (e *PartitionEdit) Grants() bool {
	return e.Creates || slices.ContainsFunc(e.Members, func(m events.Member) bool { return !m.Out })
}

// hides says whether the edit sets aside a configured partition with its PKey. Two tenants are never merged.
func (e *PartitionEdit) hides(p *events.Partition) bool {
	return e.Removed != "" || e.Grants() && p.Name != e.Name && p.Key != events.DefaultPartition
}

func byPKey(partitions []events.Partition) map[events.PKey]*events.Partition {
	index := make(map[events.PKey]*events.Partition, len(partitions))
	for i := range partitions {
		index[partitions[i].Key] = &partitions[i]
	}
	return index
}

// applyTo returns the partitions that are in force.
func (edits PartitionEdits) applyTo(configured []events.Partition) []events.Partition {
	if len(edits) == 0 {
		return configured
	}
	unused := make(map[events.PKey]*PartitionEdit, len(edits))
	for i := range edits {
		unused[edits[i].Key] = &edits[i]
	}
	partitions := make([]events.Partition, 0, len(configured)+len(edits))
	for _, p := range configured {
		edit := unused[p.Key]
		if edit != nil && edit.hides(&p) {
			continue
		}
		if edit != nil {
			p.Members = withMembers(p.Members, edit.Members)
			delete(unused, p.Key)
		}
		partitions = append(partitions, p)
	}
	for _, edit := range edits {
		if unused[edit.Key] != nil && edit.Grants() {
			partitions = append(partitions, edit.Partition)
		}
	}
	return partitions
}

// withMembers returns members followed by later ones, and without those that the later name again.
func withMembers(members, later []events.Member) []events.Member {
	named := make(map[events.Member]bool, len(later))
	for _, m := range later {
		named[events.Member{Port: m.Port, Class: m.Class}] = true
	}
	overridden := func(m events.Member) bool { return named[events.Member{Port: m.Port, Class: m.Class}] }
	return append(slices.DeleteFunc(slices.Clone(members), overridden), later...)
}

// with returns the edits after a command.
func (edits PartitionEdits) with(asked *events.PartitionEdit, seq events.Seq, i *Intent) PartitionEdits {
	if asked.Remove && asked.Key == events.DefaultPartition {
		return edits
	}
	edit, inForce := PartitionEdit{}, byPKey(i.Partitions())[asked.Key]
	at := slices.IndexFunc(edits, func(e PartitionEdit) bool { return e.Key == asked.Key })
	if at >= 0 {
		edit = edits[at]
		edits = slices.Concat(edits[:at], edits[at+1:])
	} else {
		at = len(edits)
	}
	members := edit.Members
	switch {
	case asked.Remove && len(asked.Members) == 0:
		edit, members = PartitionEdit{Removed: asked.Name}, nil
		edit.Name, edit.Key = asked.Name, asked.Key
		if hidden := byPKey(i.Config.Partitions)[asked.Key]; hidden != nil {
			edit.Removed = hidden.Name
		}
	case inForce != nil:
		edit.Partition = *inForce
	default:
		edit.Partition = events.Partition{Name: asked.Name, Key: asked.Key, Groups: asked.Groups}
		edit.Creates = !asked.Remove
	}
	later := slices.Clone(asked.Members)
	for n := range later {
		later[n].Out = asked.Remove
		if later[n].Class != "" {
			members = nil // it overrides them all
		}
	}
	edit.Members, edit.Kept, edit.Seq = withMembers(members, later), false, seq
	if edit.Removed == "" && !edit.Grants() && len(edit.Members) == 0 {
		return edits
	}
	if IsFromFile(i.Config.Partitions) && !edit.settle(byPKey(i.Config.Partitions)[edit.Key]) {
		return edits
	}
	return slices.Concat(edits[:at], PartitionEdits{edit}, edits[at:])
}

// IsFromFile says whether an operator gave these partitions. Others were read from the ports, and a port that comes
// later adds what it holds, so no edit is ever settled by them.
func IsFromFile(configured []events.Partition) bool {
	return len(configured) > 0 && !slices.ContainsFunc(configured, func(p events.Partition) bool { return p.Kept })
}

// under returns the edits that still stand under a new configuration.
func (edits PartitionEdits) under(config *events.Config) (standing PartitionEdits) {
	configured, fromFile := byPKey(config.Partitions), IsFromFile(config.Partitions)
	for _, edit := range edits {
		stands := !config.Overwrites || edit.yield(configured[edit.Key])
		if stands && (!fromFile || edit.settle(configured[edit.Key])) {
			standing = append(standing, edit)
		}
	}
	return standing
}

// yield drops all that differs from a configured partition, which may be nil, and says whether anything is left.
// What is left keeps an absent port from coming back with a PKey that a command took from it.
func (e *PartitionEdit) yield(p *events.Partition) bool {
	if p == nil {
		e.Removed, e.Creates, e.Members = e.Name, false, nil
		return true
	}
	given := rosterOf(p.Members)
	differs := func(m events.Member) bool { return !m.Out || given.of(m.Port) != noMember }
	e.Removed, e.Creates, e.Members = "", false, slices.DeleteFunc(slices.Clone(e.Members), differs)
	return len(e.Members) > 0
}

// settle drops what a file's partition with the same PKey, or the lack of one, says too. It says whether anything is
// left.
func (e *PartitionEdit) settle(p *events.Partition) bool {
	if p == nil {
		e.Removed, e.Creates = "", e.Grants()
		return e.Creates
	}
	given := rosterOf(p.Members)
	if e.Creates && given.equal(rosterOf(e.Members)) {
		return false
	}
	if e.Removed != p.Name {
		e.Removed = ""
	}
	if e.Removed != "" {
		return true
	}
	left := e.Members
	if given.equal(rosterOf(withMembers(p.Members, left))) {
		left = nil
	} else if !slices.ContainsFunc(left, func(m events.Member) bool { return m.Class != "" }) {
		said := func(m events.Member) bool { return given.of(m.Port) == membershipOf(m) }
		left = slices.DeleteFunc(slices.Clone(left), said)
	}
	renamed := PartitionEdit{Partition: events.Partition{Name: e.Name, Members: left}, Creates: e.Creates}
	if renamed.hides(p) {
		return true
	}
	e.Creates, e.Members = false, left
	return len(left) > 0
}

// Conflict returns an error if a file means another partition by the PKey or the name of one that a command changed.
func (edits PartitionEdits) Conflict(config *events.Config) error {
	if !IsFromFile(config.Partitions) {
		return nil
	}
	const conflict = "the file has the partition %s=%v, but event %d was a command about %s=%v; " +
		"`fabricctl partitions --conf` prints a file that agrees with the commands"
	configured, byName := byPKey(config.Partitions), map[string]*events.Partition{}
	edited := map[events.PKey]PartitionEdit{}
	for _, edit := range edits {
		edited[edit.Key] = edit
	}
	for i, p := range config.Partitions {
		if edit := edited[p.Key]; p.Name != edit.Name && p.Name != edit.Removed {
			byName[p.Name] = &config.Partitions[i]
		}
	}
	for _, edit := range edits {
		p, name := configured[edit.Key], edit.Name
		other := byName[name]
		if p != nil && (p.Name == name || p.Name == edit.Removed) {
			other = nil
		}
		if edit.settle(p) && p != nil && edit.Removed == "" && edit.hides(p) {
			other = p
		}
		if other != nil && !config.Overwrites {
			return fmt.Errorf(conflict, other.Name, other.Key, edit.Seq, name, edit.Key)
		}
	}
	return nil
}

// Overrides says in words where commands make the partitions differ from the file.
func Overrides(i *Intent) (lines []string) {
	if !IsFromFile(i.Config.Partitions) {
		return nil
	}
	for _, edit := range i.PartitionEdits {
		what := "has other members than in the file"
		if edit.Creates && edit.Removed == "" {
			what = "is not in the file"
		} else if !edit.Creates && edit.Removed != "" {
			what = "is in the file, but removed"
		}
		lines = append(lines, fmt.Sprintf("%s=%v %s, by the command of event %d", edit.Name, edit.Key, what, edit.Seq))
	}
	const most = 8
	if len(lines) > most+1 {
		lines = append(lines[:most], fmt.Sprintf("and commands have changed %d more partitions", len(lines)-most))
	}
	return lines
}

type membership uint8

const (
	noMember membership = iota
	limitedMember
	fullMember
)

func membershipOf(m events.Member) membership {
	switch {
	case m.Out:
		return noMember
	case m.Full:
		return fullMember
	}
	return limitedMember
}

// A roster says how the ports of hosts belong to one partition.
type roster struct {
	rest  membership
	named map[events.GUID]membership // those that differ from the rest
}

func rosterOf(members []events.Member) roster {
	r := roster{named: map[events.GUID]membership{}}
	for _, m := range members {
		switch {
		case m.Class == events.AllPorts || m.Class == events.AllHosts:
			r.rest = membershipOf(m)
			clear(r.named)
		case m.Class == "" && membershipOf(m) == r.rest:
			delete(r.named, m.Port)
		case m.Class == "":
			r.named[m.Port] = membershipOf(m)
		}
	}
	return r
}

func (r roster) of(port events.GUID) membership {
	if own, found := r.named[port]; found {
		return own
	}
	return r.rest
}

func (r roster) equal(other roster) bool {
	return r.rest == other.rest && maps.Equal(r.named, other.named)
}
