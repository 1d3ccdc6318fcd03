package archive

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/history"
)

const author events.Author = "import"

// Write appends snapshots to an empty log, and tells progress of each before it is read.
func Write(
	ctx context.Context, log *stream.Log, snapshots []Snapshot, names []events.NodeName, progress func(Snapshot),
) error {
	writer, err := log.Writer(ctx, author)
	if err != nil {
		return err
	}
	s := &importer{ctx: ctx, writer: writer, state: projector.NewState()}
	s.append(snapshots[0].Time, 0, &events.Config{Source: history.Imported, Engine: events.Auto, Names: names})
	var since time.Time
	for _, snapshot := range snapshots {
		progress(snapshot)
		if err := s.add(snapshot, since); err != nil {
			return err
		}
		since = snapshot.Time.UTC()
	}
	return nil
}

type importer struct {
	ctx    context.Context
	writer *stream.Writer
	state  *projector.State
	err    error
}

func (s *importer) append(at time.Time, cause events.Seq, body events.Body) {
	if s.err != nil {
		return
	}
	event := events.Event{Header: events.Header{Kind: body.Kind(), Time: at}, Body: body}
	event.Seq, s.err = s.writer.Append(s.ctx, at, cause, body)
	if s.err == nil {
		s.state.Apply(event)
	}
}

// add logs a snapshot as a sweep would have found it. The cables come before the LFTs, so that the log shows
// whom the change cut off until the other manager repaired it.
func (s *importer) add(snapshot Snapshot, since time.Time) error {
	topology, err := formats.LoadTopology(snapshot.Topology)
	if err != nil {
		return err
	}
	var lfts fabric.LFTs
	if snapshot.Tables != "" {
		lfts, err = formats.LoadLFTs(snapshot.Tables, topology)
		if err != nil {
			return err
		}
	}
	cabling := recabling(s.state.Topology, topology)
	if since.IsZero() {
		cabling.Trigger = events.OnStart
	} else if len(cabling.Gone) == len(s.state.Topology.Nodes) {
		const advice = "give each fabric its own --data"
		return fmt.Errorf("%s has no node in common with the file before it: %s", snapshot.Topology, advice)
	}
	var cause events.Seq
	for _, seen := range []*events.Observation{cabling, rerouting(s.state.LFTs, topology, lfts)} {
		seen.Since = since
		if len(seen.Gone)+len(seen.Nodes)+len(seen.Ports)+len(seen.Tables) > 0 {
			s.append(snapshot.Time, cause, seen)
			cause = s.state.Seq
		}
	}
	if cause != 0 {
		reason := "imported from " + fabric.Printable(snapshot.Topology)
		s.append(snapshot.Time, cause, &events.Plan{Basis: cause, Reason: reason})
	}
	return s.err
}

// recabling returns how a file's topology differs from the log's. A file's cables count as active.
func recabling(logged, read *fabric.Topology) *events.Observation {
	seen := &events.Observation{Trigger: events.OnSweep, Origin: read.Origin}
	for _, guid := range slices.Sorted(maps.Keys(logged.Nodes)) {
		if read.Nodes[guid] == nil {
			seen.Gone = append(seen.Gone, guid)
		}
	}
	for _, node := range read.Sorted() {
		if was := logged.Nodes[node.GUID]; was == nil || was.Node != node.Node {
			seen.Nodes = append(seen.Nodes, node.Node)
		}
		for _, port := range node.Ports {
			if port.State == events.Waiting {
				port.State = events.Active
			}
			was := logged.Port(port.PortID)
			if was == nil && port != (events.PortStatus{PortID: port.PortID}) || was != nil && *was != port {
				seen.Ports = append(seen.Ports, port)
			}
		}
	}
	return seen
}

// rerouting returns how a dump differs from the log's LFTs. With no dump it empties them, since older routes
// would be a guess.
func rerouting(logged fabric.LFTs, t *fabric.Topology, read fabric.LFTs) *events.Observation {
	seen := &events.Observation{Trigger: events.OnSweep}
	for _, node := range t.Sorted() {
		runs := logged[node.GUID].Diff(read[node.GUID])
		if len(runs) > 0 {
			seen.Tables = append(seen.Tables, events.TableChange{Switch: node.GUID, Runs: runs})
		}
	}
	return seen
}
