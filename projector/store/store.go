// Package store keeps a fabric's past in Pebble. It is a cache: delete it, and the log rebuilds it.
package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

// A key is a prefix and a big-endian number. Any past state is the checkpoint at or before it, and the
// events between.
type prefix byte

const (
	positionKey   prefix = 'p' // one key
	checkpointKey prefix = 'c' // by sequence: a snapshot
	eventKey      prefix = 'e' // by sequence: an event's header as a line of JSON, then its data
	timeKey       prefix = 't' // by the clock's run and its time in nanoseconds: a sequence
	runKey        prefix = 'r' // by the sequence at which the clock was set back: the time to which

	indexedKey  prefix = 'x' // one key: the sequence from which indexing goes on
	incidentKey prefix = 'i' // by ID: an incident
	placeKey    prefix = 'n' // by node, port and ID: nothing; the zero PortID has every incident
	writeKey    prefix = 'w' // by switch and sequence: the first and last LID of each run that was written
	departedKey prefix = 'd' // by GUID: a node as it was when it last left
	spanKey     prefix = 's' // by ID: a span
	spannedKey  prefix = 'y' // one key: the sequence up to which spans are written
)

func key[N ~uint64](p prefix, n N) []byte { return extend([]byte{byte(p)}, n) }

func extend[N ~uint64](stem []byte, n N) []byte {
	return binary.BigEndian.AppendUint64(slices.Clip(stem), uint64(n))
}

// position is how far the store has come. It is committed with what it describes.
type position struct {
	Version int
	Head    stream.Head
	Clock   projector.Clock
	Backlog int // bytes of events since the checkpoint
	Size    int // bytes of that checkpoint
}

// A checkpoint is due when reading the events since the last costs about as much as reading that one.
// It waits for the fabric to converge, to leave the cores to repairs, but not for ever.
const (
	minBacklog     = 64 << 10
	backlogPerSize = 4 // snapshots are compressed and events are not
	overdue        = 8
)

type store struct {
	db     *pebble.DB
	folder *folder
	position
}

func open(path string, log *slog.Logger) (*store, error) {
	folder := &folder{path: path, log: log}
	if folder.markedDamaged() {
		return nil, errors.New("it was found damaged")
	}
	if err := makePrivate(path); err != nil {
		return nil, err
	}
	db, err := pebble.Open(path, folder.options())
	if err != nil {
		return nil, err
	}
	s := &store{db: db, folder: folder, position: position{Version: projector.SnapshotVersion}}
	saved, err := s.floor(positionKey, 0)
	if err == nil && saved != nil {
		err = json.Unmarshal(saved, &s.position)
	}
	if err == nil && s.Version != projector.SnapshotVersion {
		err = errors.New("another version of fabricctl wrote it")
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// A storedHeader is what is stored before an event's data.
type storedHeader struct {
	events.Header
	Logged time.Time `json:"logged,omitzero"`
}

// commit stores events, and perhaps the state that they led to.
func (s *store) commit(pending []events.Event, state *projector.State) error {
	batch, next := s.db.NewBatch(), s.position
	defer batch.Close()
	var err error
	set := func(key, value []byte, failure error) { err = errors.Join(err, failure, batch.Set(key, value, nil)) }
	for _, event := range pending {
		header, failure := json.Marshal(storedHeader{event.Header, event.Logged})
		set(key(eventKey, event.Seq), fmt.Appendf(header, "\n%s", event.Data), failure)
		next.Clock.Tick(event)
		at := nanoseconds(next.Clock.Latest)
		if next.Clock.Run == event.Seq {
			set(key(runKey, event.Seq), extend(nil, at), nil)
		}
		set(extend(key(timeKey, next.Clock.Run), at), extend(nil, event.Seq), nil)
		next.Head, next.Backlog = stream.Head{Seq: event.Seq, Sum: event.Sum}, next.Backlog+len(header)+len(event.Data)
	}
	due := max(minBacklog, backlogPerSize*next.Size)
	if next.Backlog > due && state.Converged() || next.Backlog > overdue*due && !state.Plan.Live {
		snapshot, failure := state.Snapshot()
		set(key(checkpointKey, state.Seq), snapshot, failure)
		next.Backlog, next.Size = 0, len(snapshot)
	}
	saved, failure := json.Marshal(next)
	set(key(positionKey, uint64(0)), saved, failure)
	if err != nil {
		return err
	}
	if err := batch.Commit(pebble.NoSync); err != nil {
		return err
	}
	s.position = next
	return nil
}

// at returns the state at a moment. It may run beside commit.
func (s *store) at(when projector.When) (*projector.State, error) {
	times := newTimes(s)
	seq := times.resolve(when)
	if times.err != nil {
		return nil, times.err
	}
	return s.after(seq)
}

func (s *store) after(seq events.Seq) (*projector.State, error) {
	snapshot, err := s.floor(checkpointKey, uint64(seq))
	state := projector.NewState()
	if err == nil && snapshot != nil {
		state, err = projector.Restore(snapshot)
	}
	if err != nil {
		return nil, err
	}
	return state, state.Fold(s.events(state.Seq, seq), projector.When{})
}
