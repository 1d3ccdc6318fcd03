package store

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Measuring an incident follows every pair of hosts, so the index trails the log and stays out of a repair's
// way. A query brings it up to date first, which is little work as long as the lag is bounded.
const (
	maxLag     = 64      // events
	batchBytes = 4 << 20 // of a long run of indexing
)

func (p *Projection) keepIndex(ctx context.Context) error {
	for {
		due := func(s *projector.State) bool {
			return (s.AtRest() || s.LastObservation() == 0) && uint64(s.Seq) > p.indexed.Load()+maxLag
		}
		if err := p.Await(ctx, due); err != nil {
			return err
		}
		time.Sleep(writeBehind)
		if err := p.index(ctx); err != nil {
			return err
		}
	}
}

// index brings the index up to every event from before the call.
func (p *Projection) index(ctx context.Context) error {
	last, err := p.stored(ctx)
	if err != nil {
		return err
	}
	p.indexing.Lock()
	defer p.indexing.Unlock()
	if uint64(last) <= p.indexed.Load() {
		return nil
	}
	if err := p.store.index(ctx, last); err != nil {
		return err
	}
	p.indexed.Store(uint64(last))
	return nil
}

// index folds a state of its own, from where no incident was open. What it writes twice is the same both times.
func (s *store) index(ctx context.Context, last events.Seq) error {
	var from events.Seq
	saved, err := s.floor(indexedKey, 0)
	if saved != nil {
		from = events.Seq(binary.BigEndian.Uint64(saved))
	}
	if err != nil || from >= last {
		return err
	}
	state, err := s.after(from)
	if err != nil {
		return err
	}
	x := &indexer{state: state, recorder: history.NewRecorder(state), batch: s.db.NewBatch()}
	defer x.batch.Close()
	x.spans, err = newSpanWriter(s, x.set)
	if err != nil {
		return err
	}
	for event, err := range s.events(from, last) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		x.add(event)
		if x.batch.Len() > batchBytes {
			x.commit()
		}
	}
	for _, open := range x.recorder.Unfinished() {
		x.addIncident(open)
	}
	x.commit()
	return x.err
}

type indexer struct {
	state    *projector.State // the recorder's
	recorder *history.Recorder
	spans    *spanWriter
	batch    *pebble.Batch
	err      error
}

func (x *indexer) set(key, value []byte, err error) {
	x.err = errors.Join(x.err, err, x.batch.Set(key, value, nil))
}

func (x *indexer) commit() {
	x.spans.mark(x.state.Seq)
	x.set(key(indexedKey, uint64(0)), extend(nil, x.recorder.Safe()), nil)
	if x.err == nil {
		x.err = x.batch.Commit(pebble.NoSync)
	}
	x.batch.Reset()
}

func (x *indexer) add(event events.Event) {
	for _, change := range x.state.LFTChanges(event) {
		var bounds []byte
		for _, run := range change.Runs {
			bounds = binary.BigEndian.AppendUint16(bounds, uint16(run.First))
			bounds = binary.BigEndian.AppendUint16(bounds, uint16(int(run.First)+len(run.Ports)-1))
		}
		x.set(extend(key(writeKey, change.Switch), event.Seq), bounds, nil)
	}
	if seen, ok := event.Body.(*events.Observation); ok {
		known := x.state.LastKnown()
		for _, guid := range seen.Gone {
			if node := known.Nodes[guid]; node != nil {
				text, err := json.Marshal(node)
				x.set(key(departedKey, guid), text, err)
			}
		}
	}
	for _, closed := range x.recorder.Apply(event) {
		x.addIncident(closed)
	}
}

func (x *indexer) addIncident(record *history.Record) {
	incident := record.Measure(nil)
	text, err := json.Marshal(incident)
	x.set(key(incidentKey, incident.ID), text, err)
	x.spans.add(record, incident, x.state.Seq)
	for _, place := range append(incident.Places(), events.PortID{}) {
		x.set(extend(placeStem(place), incident.ID), nil, nil)
	}
}

func placeStem(place events.PortID) []byte {
	return append(key(placeKey, place.Node), byte(place.Port))
}
