package discovery

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// readDuePKeys has a master read the PKey tables that the router needs: those of running ports, once, and that of any
// other port which some SM has set up and the log knows nothing of. A host that returns costs no SMP here.
func readDuePKeys(s *Sweep) error {
	if !s.d.IsMaster() {
		return nil
	}
	var running, waiting []*subnet.Port
	for _, guid := range slices.Sorted(maps.Keys(s.touched)) {
		for p := range s.touched[guid].AllPorts {
			if s.subnet.Nodes[guid] != p.Node || !p.NeedsLID() || !p.Info.LID.Valid() {
				continue
			}
			_, logged := s.d.State.PKeyTables[p.ID()]
			if p.State() == events.Active {
				running = append(running, p)
			} else if !logged {
				waiting = append(waiting, p)
			}
		}
	}
	ports := append(subnet.WithEnforcers(running), waiting...)
	err := ReadAllPKeys(s.mads, s.subnet, ports)
	s.pkeys = PKeyReadings(ports, s.d.State.PKeyTables)
	for _, p := range waiting {
		p.PKeys = nil // it may yet restart unnoticed, so it is read again once it is armed
	}
	return err
}

// PKeyReadings returns how the tables that were read from some ports differ from the log's.
func PKeyReadings(ports []*subnet.Port, logged projector.PKeyTables) (readings []events.PKeyReading) {
	byTable := map[string]int{}
	for _, p := range ports {
		table := p.LoggedPKeys()
		if table == nil && !logged.Known(p.ID()) || table != nil && logged.Holds(p.ID(), *table) {
			continue
		}
		text := fmt.Sprint(table)
		at, found := byTable[text]
		if !found || len(readings[at].Ports) == events.MaxPortsInItem {
			at, byTable[text] = len(readings), len(readings)
			readings = append(readings, events.PKeyReading{Table: table})
		}
		readings[at].Ports = append(readings[at].Ports, p.ID())
	}
	return readings
}

// ReadAllPKeys reads the tables of some ports. It tries twice, since one that stays unread may stop a takeover.
func ReadAllPKeys(mads *madclient.Client, s *subnet.Subnet, ports []*subnet.Port) error {
	for range 2 {
		ports = slices.DeleteFunc(slices.Clone(ports), func(p *subnet.Port) bool { return p.PKeys != nil })
		err := madclient.Each(mads, ports, func(p *subnet.Port, done func()) {
			path, reachable := s.PathTo(p)
			if !reachable {
				done()
				return
			}
			ReadPKeys(mads, p, path, func(error) { done() })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadPKeys reads a port's PKey table unless that is known. Until it has been read whole, it is nil.
func ReadPKeys(mads *madclient.Client, p *subnet.Port, path mad.DRPath, done func(error)) {
	if p.PKeys != nil {
		done(nil)
		return
	}
	var readFrom func(table subnet.PKeyTable)
	readFrom = func(table subnet.PKeyTable) {
		if len(table) >= p.PKeyCap() {
			p.PKeys = table[:p.PKeyCap()]
			done(nil)
			return
		}
		mads.Get(path, mad.AttrPKeyTable, p.PKeyModifier(len(table)), func(data *mad.Data, err error) {
			if err != nil {
				done(err)
				return
			}
			block := mad.DecodePKeyBlock(data)
			readFrom(append(table, block[:]...))
		})
	}
	readFrom(nil)
}
