package store

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// An oracle reads the events for itself, and walks the LFTs for every pair after each.
type oracle struct {
	whole   *fabric.Topology
	width   map[events.PortID]events.Width // of the ports that have a link
	active  map[events.PortID]bool
	cameUp  map[fabric.Cable]time.Time
	lids    map[events.PortID]events.LID
	lfts    map[events.GUID]map[events.LID]events.Port
	plan    *events.Plan
	moments []moment
	errors  []window
}

type moment struct {
	events.Event
	paths map[[2]string][]events.PortID // every port on the way; nil if packets do not arrive
	width map[events.PortID]events.Width
}

type window struct {
	port         events.PortID
	since, until time.Time
}

func newOracle(whole *fabric.Topology) *oracle {
	return &oracle{
		whole: whole, width: map[events.PortID]events.Width{}, active: map[events.PortID]bool{},
		cameUp: map[fabric.Cable]time.Time{}, lids: map[events.PortID]events.LID{},
		lfts: map[events.GUID]map[events.LID]events.Port{},
	}
}

func (o *oracle) see(event events.Event) {
	switch body := event.Body.(type) {
	case *events.Observation:
		for _, guid := range body.Gone {
			delete(o.lfts, guid)
			maps.DeleteFunc(o.width, func(port events.PortID, _ events.Width) bool { return port.Node == guid })
		}
		for _, port := range body.Ports {
			delete(o.width, port.PortID)
			o.active[port.PortID] = port.State == events.Active
			if port.Cabled() {
				o.width[port.PortID] = port.Width
			}
			if port.State == events.Waiting {
				o.cameUp[fabric.Cable{port.PortID, port.Peer}] = event.Time
			}
		}
	case *events.Counters:
		o.errors = append(o.errors, window{body.Ports[0].PortID, body.Ports[0].Since, event.Time})
	case *events.Plan:
		o.plan = body
		for _, given := range body.LIDs {
			o.lids[given.PortID] = given.LID
		}
	case *events.Applied:
		o.apply(body.Wave)
	}
	now := moment{event, map[[2]string][]events.PortID{}, maps.Clone(o.width)}
	for _, from := range o.whole.Nodes {
		for _, to := range o.whole.Nodes {
			if from != to && from.Kind == events.Host && to.Kind == events.Host {
				pair := [2]string{from.Description, to.Description}
				now.paths[pair] = o.walk(from.Ports[1].PortID, to.Ports[1].PortID)
			}
		}
	}
	o.moments = append(o.moments, now)
}

func (o *oracle) apply(wave events.Wave) {
	if o.plan.Waves[wave-1] == events.Activate {
		for port := range o.width {
			o.active[port] = true
		}
	}
	for _, change := range o.plan.Tables {
		if o.lfts[change.Switch] == nil {
			o.lfts[change.Switch] = map[events.LID]events.Port{}
		}
		for _, run := range change.Runs {
			for i, port := range run.Ports {
				if change.Wave == wave {
					o.lfts[change.Switch][run.First+events.LID(i)] = port
				}
			}
		}
	}
}

func (o *oracle) walk(out, to events.PortID) (path []events.PortID) {
	for len(path) < 64 && o.width[out] > 0 && o.active[out] {
		in := o.whole.Nodes[out.Node].Ports[out.Port].Peer
		path = append(path, out, in)
		if in == to {
			return path
		}
		out = events.PortID{Node: in.Node, Port: o.lfts[in.Node][o.lids[to]]}
	}
	return nil
}

// judge says how a job was hit, if it was, and lists the events after which a path was not as it had been.
func (o *oracle) judge(hosts, peers []string, since, until time.Time) (verdict string, changes []events.Seq) {
	talks := func(a, b string) bool {
		if len(peers) > 0 {
			return slices.Contains(hosts, a) && slices.Contains(peers, b)
		}
		return slices.Contains(hosts, a) && (len(hosts) == 1 || slices.Contains(hosts, b))
	}
	hit := map[string]bool{}
	var before moment // before this minute's change
	for n, now := range o.moments {
		if n > 0 && now.Time.Sub(o.moments[n-1].Time) > time.Second {
			before = o.moments[n-1]
		}
		from, to := slices.MaxFunc([]time.Time{now.Time, since}, time.Time.Compare), until
		if n+1 < len(o.moments) && o.moments[n+1].Time.Before(until) {
			to = o.moments[n+1].Time
		}
		for pair, path := range now.paths {
			if !from.Before(to) || !talks(pair[0], pair[1]) && !talks(pair[1], pair[0]) {
				continue
			}
			if was := before.paths[pair]; now.Time.After(since) && was != nil && !slices.Equal(was, path) {
				hit["moved"], changes = true, append(changes, now.Seq)
			}
			hit["cut"] = hit["cut"] || path == nil
			narrow := func(port events.PortID) bool { return now.width[port] < 4 }
			hit["slow"] = hit["slow"] || slices.ContainsFunc(path, narrow)
			hit["errors"] = hit["errors"] || slices.ContainsFunc(o.errors, func(w window) bool {
				return slices.Contains(path, w.port) && w.since.Before(to) && from.Before(w.until)
			})
		}
	}
	for _, verdict := range []string{"cut", "moved", "slow", "errors"} {
		if hit[verdict] {
			return verdict, slices.Compact(changes)
		}
	}
	return "", nil
}
