// Package store keeps a fabric's past in Pebble. It is a cache: delete it, and the log rebuilds it.
package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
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
	reachKey    prefix = 'v' // by the scale of a span's length, its first event and its ID: the ID
	jobKey      prefix = 'j' // by a RoCE job's name and a sequence: a jobChange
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
	Gap     Gap
}

// A Gap is the oldest part of a log, which a store lacks since an archive could not be read. It may be zero.
type Gap struct {
	Last events.Seq
	Time time.Time // of that event
	Why  string
}

func (g Gap) Error() string {
	return fmt.Sprintf("the history up to event %d is unknown: %s", g.Last, g.Why)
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
	gap    Gap // the position's, which a query may read beside a commit
	position
}

func open(folder *folder) (*store, error) {
	if folder.markedDamaged() {
		return nil, errors.New("it was found damaged")
	}
	if err := makePrivate(folder.path); err != nil {
		return nil, err
	}
	db, err := pebble.Open(folder.path, folder.options())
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
	s.gap = s.Gap
	return s, nil
}

// beginAfter makes an empty store go on from the state at the end of an archive.
func (s *store) beginAfter(archive events.Archive, state *projector.State, snapshot []byte, why error) error {
	s.gap = Gap{archive.Last, state.Time, why.Error()}
	s.Head, s.Clock.Latest, s.Gap = stream.Head{Seq: archive.Last, Sum: archive.Sum}, state.Time, s.gap
	last := extend(nil, archive.Last)
	return errors.Join(
		s.db.Set(key(checkpointKey, archive.Last), snapshot, pebble.NoSync),
		s.db.Set(extend(key(timeKey, uint64(0)), nanoseconds(state.Time)), last, pebble.NoSync),
		s.db.Set(key(indexedKey, uint64(0)), last, pebble.NoSync),
		s.commit(nil, state),
	)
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

// checkpoint returns the latest state up to an event that is stored whole. It may run beside commit.
func (s *store) checkpoint(seq events.Seq) (*projector.State, error) {
	if seq < s.gap.Last {
		return nil, s.gap
	}
	snapshot, err := s.floor(checkpointKey, uint64(seq))
	if err != nil || snapshot == nil {
		return projector.NewState(), err
	}
	return projector.Restore(snapshot)
}
