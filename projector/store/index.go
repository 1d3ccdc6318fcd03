package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// The index trails the log, so that measuring incidents stays out of a repair's way. A query brings it up to date
// first, which is little work as long as the lag is bounded.
const (
	maxUnmeasured = 8       // incidents, each of which holds on to the LFTs that it replaced
	maxUnwritten  = 1 << 14 // keys
)

// unindexed folds the projection's state, and keeps what the index has yet to take of that.
type unindexed struct {
	state    *projector.State
	recorder *history.Recorder
	entries  []entry
	closed   []closing
}

type entry struct {
	key, value []byte
	err        error
}

// A closing is an incident, and the event that closed it or left it open.
type closing struct {
	*history.Record
	at events.Seq
}

func newUnindexed(state *projector.State) *unindexed {
	return &unindexed{state: state, recorder: history.NewRecorder(state)}
}

func (u *unindexed) add(event events.Event) {
	for _, change := range u.state.LFTChanges(event) {
		bounds := make([]byte, 0, 4*len(change.Runs))
		for _, run := range change.Runs {
			bounds = binary.BigEndian.AppendUint16(bounds, uint16(run.First))
			bounds = binary.BigEndian.AppendUint16(bounds, uint16(int(run.First)+len(run.Ports)-1))
		}
		u.entries = append(u.entries, entry{key: extend(key(writeKey, change.Switch), event.Seq), value: bounds})
	}
	if seen, ok := event.Body.(*events.Observation); ok && len(seen.Gone) > 0 {
		known := u.state.LastKnown()
		for _, guid := range seen.Gone {
			if node := known.Nodes[guid]; node != nil {
				text, err := json.Marshal(node)
				u.entries = append(u.entries, entry{key(departedKey, guid), text, err})
			}
		}
	}
	jobs := history.JobSizes(u.state.Ethernet, event)
	for _, record := range u.recorder.Apply(event) {
		u.closed = append(u.closed, closing{record, event.Seq})
	}
	u.addJobs(event, jobs)
}

func (p *Projection) keepIndex(ctx context.Context) error {
	for {
		due := func(s *projector.State) bool {
			return len(p.unindexed.closed) > 0 && (s.AtRest() || s.LastObservation() == 0)
		}
		if err := p.Await(ctx, due); err != nil {
			return err
		}
		time.Sleep(writeBehind)
		if err := p.writeIndex(false); err != nil {
			return err
		}
	}
}

func (p *Projection) indexIfOverdue() error {
	p.mu.Lock()
	overdue := len(p.unindexed.closed) >= maxUnmeasured || len(p.unindexed.entries) >= maxUnwritten
	p.mu.Unlock()
	if overdue {
		return p.writeIndex(false)
	}
	return nil
}

// writeIndex brings the index up to the state. Each incident is measured once, when it has closed; one that is open is
// measured only for a query that lists it.
func (p *Projection) writeIndex(withOpen bool) error {
	x := p.indexer
	x.mu.Lock()
	defer x.mu.Unlock()

	p.mu.Lock()
	u, seq := p.unindexed, p.state.Seq
	entries, incidents, safe := u.entries, u.closed, u.recorder.Safe()
	u.entries, u.closed = nil, nil
	if withOpen && x.withOpen < seq {
		for _, open := range u.recorder.Unfinished() {
			incidents = append(incidents, closing{open, seq})
		}
		x.withOpen = seq
	}
	err := p.commit() // so that the index never runs ahead of the events
	p.mu.Unlock()

	x.err = errors.Join(x.err, err)
	if len(entries)+len(incidents) == 0 && safe == x.safe {
		return x.err
	}
	for _, e := range entries {
		x.set(e.key, e.value, e.err)
	}
	for _, incident := range incidents {
		x.addIncident(incident)
	}
	x.spans.mark(seq)
	x.safe = safe
	x.set(key(indexedKey, uint64(0)), extend(nil, safe), nil)
	return x.commit()
}

type indexer struct {
	mu sync.Mutex
	*indexBatch
	spans          *spanWriter
	safe, withOpen events.Seq // as last written
}

func newIndexer(s *store) (x *indexer, err error) {
	x = &indexer{indexBatch: &indexBatch{store: s, batch: s.db.NewBatch()}}
	x.spans, err = newSpanWriter(x.indexBatch)
	return x, err
}

func (x *indexer) addIncident(c closing) {
	incident := c.Measure(nil)
	text, err := json.Marshal(incident)
	x.set(key(incidentKey, incident.ID), text, err)
	x.spans.add(c.Record, incident, c.at)
	for _, place := range append(incident.Places(), events.PortID{}) {
		x.set(extend(placeStem(place), incident.ID), nil, nil)
	}
}

func placeStem(place events.PortID) []byte {
	return append(key(placeKey, place.Node), byte(place.Port))
}

// An indexBatch is the index's next write. After a failure it takes no more, since those would follow a gap.
type indexBatch struct {
	store *store
	batch *pebble.Batch
	err   error
}

func (b *indexBatch) set(key, value []byte, err error) {
	b.err = cmp.Or(b.err, err, b.batch.Set(key, value, nil))
}

func (b *indexBatch) delete(key []byte) { b.err = cmp.Or(b.err, b.batch.Delete(key, nil)) }

func (b *indexBatch) commit() error {
	if b.err == nil {
		b.err = b.batch.Commit(pebble.NoSync)
	}
	b.batch.Close()
	b.batch = b.store.db.NewBatch()
	return b.err
}
