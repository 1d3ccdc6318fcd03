package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"iter"

	"github.com/cockroachdb/pebble/v2"

	"github.com/fabricctl/fabricctl/events"
)

// floor returns the value with the highest number up to n, or nil.
func (s *store) floor(p prefix, n uint64) (value []byte, err error) {
	for _, found := range s.backward([]byte{byte(p)}, n, &err) {
		value = bytes.Clone(found)
		break
	}
	return value, err
}

// seq returns the sequence that one key holds, or 0.
func (s *store) seq(p prefix) (events.Seq, error) {
	saved, err := s.floor(p, 0)
	if saved == nil {
		return 0, err
	}
	return events.Seq(binary.BigEndian.Uint64(saved)), err
}

// backward yields the number and the value of each key that is a stem and a number up to n, the highest first.
// The value lasts until the next. A failure is left in err.
func (s *store) backward(stem []byte, n uint64, err *error) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		keys, failure := s.db.NewIter(&pebble.IterOptions{LowerBound: stem, UpperBound: append(extend(stem, n), 0)})
		if failure == nil {
			for keys.Last(); keys.Valid(); keys.Prev() {
				if !yield(binary.BigEndian.Uint64(keys.Key()[len(stem):]), keys.Value()) {
					break
				}
			}
			failure = keys.Close()
		}
		*err = errors.Join(*err, failure)
	}
}

// events yields the stored events after one sequence, up to another. Their Data lasts until the next.
func (s *store) events(after, last events.Seq) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		lower, upper := append(key(eventKey, after), 0), append(key(eventKey, last), 0)
		keys, err := s.db.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
		if err != nil {
			yield(events.Event{}, err)
			return
		}
		defer keys.Close()
		for keys.First(); keys.Valid(); keys.Next() {
			header, data, _ := bytes.Cut(keys.Value(), []byte("\n"))
			event := events.Event{Seq: events.Seq(binary.BigEndian.Uint64(keys.Key()[1:])), Data: data}
			var head storedHeader
			err := json.Unmarshal(header, &head)
			event.Header, event.Logged = head.Header, head.Logged
			err = errors.Join(err, event.Decode())
			if !yield(event, err) {
				return
			}
		}
		if err := keys.Error(); err != nil {
			yield(events.Event{}, err)
		}
	}
}
