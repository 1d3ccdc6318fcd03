package store

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Known returns every node that the fabric ever had. One that is away is as it was when it left.
func (p *Projection) Known(ctx context.Context) (known *fabric.Topology, err error) {
	err = p.View(ctx, func(state *projector.State) {
		known = state.LastKnown().Clone()
		known.Predecessors = state.Maintenance.Replacements.Predecessors()
	})
	if err != nil {
		return nil, err
	}
	if err := p.writeIndex(false); err != nil {
		return nil, err
	}
	for guid, text := range p.store.backward([]byte{byte(departedKey)}, math.MaxUint64, &err) {
		if known.Nodes[events.GUID(guid)] == nil {
			node := new(fabric.Node)
			known.Nodes[events.GUID(guid)], err = node, errors.Join(err, json.Unmarshal(text, node))
			node.Alias = known.AliasOf(node)
		}
	}
	return known, err
}

// Incidents returns those that a filter picks, oldest first. The work grows with the answer, not with the log.
func (p *Projection) Incidents(ctx context.Context, filter history.Filter) ([]history.Incident, error) {
	places, links, err := p.places(ctx, filter.Place)
	if err != nil {
		return nil, err
	}
	end, err := p.stored(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.writeIndex(true); err != nil {
		return nil, err
	}
	q := newSearch(p.store, filter, end)
	q.links = links
	for _, place := range places {
		q.gather(place)
	}
	q.gatherSpans(places)
	if q.err != nil {
		return nil, q.err
	}
	incidents := []history.Incident{}
	for _, id := range slices.Sorted(maps.Keys(q.found)) {
		incidents = append(incidents, q.found[id])
	}
	return filter.Trim(incidents), nil
}

// places returns where the index lists a place's incidents. The zero PortID lists all, and Ethernet's only there, so
// for an Ethernet device it also returns the switch or the links by which to pick those.
func (p *Projection) places(ctx context.Context, place string) (ports []events.PortID, links []string, err error) {
	if place == "" {
		return []events.PortID{{}}, nil, nil
	}
	known, err := p.Known(ctx)
	if err != nil {
		return nil, nil, err
	}
	err = p.View(ctx, func(state *projector.State) { links = history.EthernetPlaces(state, place) })
	if err != nil {
		return nil, nil, err
	}
	ports, err = known.PortIDs(place)
	if links != nil {
		return append(ports, events.PortID{}), links, nil
	}
	return ports, nil, err
}

// Devices returns the Ethernet switches and hosts that there are now.
func (p *Projection) Devices(ctx context.Context) (devices ethernet.Directory, err error) {
	err = p.View(ctx, func(state *projector.State) { devices = state.Ethernet.Directory() })
	return devices, err
}

// Job returns what was known of a RoCE job at a moment, and whether it had begun by then.
func (p *Projection) Job(ctx context.Context, job events.Name, at projector.When) (history.JobRun, bool, error) {
	var seq events.Seq
	var running bool
	err := p.Read(ctx, at, func(state *projector.State) { seq, running = state.Seq, state.Ethernet.Jobs[job] != nil })
	if err == nil {
		err = p.writeIndex(false)
	}
	if err != nil {
		return history.JobRun{}, false, err
	}
	run, found, err := readJobRun(p.store, job, seq, running)
	if running && at == (projector.When{}) { // seq is soon past, and its state would have to be built again
		run.Fullest = 0
	}
	return run, found, err
}

// An Entry is one entry of a switch's LFT, as it was after an event.
type Entry struct {
	Switch events.GUID `json:"switch"`
	LID    events.LID  `json:"lid"`
	At     events.Seq  `json:"at"`
}

// Written returns the event that gave an entry its value, or 0 if none did.
func (p *Projection) Written(ctx context.Context, entry Entry) (_ events.Seq, err error) {
	if _, err := p.stored(ctx); err != nil {
		return 0, err
	}
	if err := p.writeIndex(false); err != nil {
		return 0, err
	}
	for seq, runs := range p.store.backward(key(writeKey, entry.Switch), uint64(entry.At), &err) {
		for bounds := range slices.Chunk(runs, 4) {
			first, last := events.LID(binary.BigEndian.Uint16(bounds)), events.LID(binary.BigEndian.Uint16(bounds[2:]))
			if first <= entry.LID && entry.LID <= last {
				return events.Seq(seq), nil
			}
		}
	}
	if err == nil && p.store.gap.Last > 0 {
		return 0, p.store.gap
	}
	return 0, err
}
