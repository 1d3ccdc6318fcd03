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
	keys, err := s.db.NewIter(&pebble.IterOptions{LowerBound: []byte{byte(p)}, UpperBound: append(key(p, n), 0)})
	if err != nil {
		return nil, err
	}
	if keys.Last() {
		value = bytes.Clone(keys.Value())
	}
	return value, keys.Close()
}

// events yields the stored events after one sequence, up to another. Their Data lasts until the next.
func (s *store) events(after, last events.Seq) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		keys, err := s.db.NewIter(&pebble.IterOptions{LowerBound: append(key(eventKey, after), 0), UpperBound: append(key(eventKey, last), 0)})
		if err != nil {
			yield(events.Event{}, err)
			return
		}
		defer keys.Close()
		for keys.First(); keys.Valid(); keys.Next() {
			header, data, _ := bytes.Cut(keys.Value(), []byte("\n"))
			event := events.Event{Seq: events.Seq(binary.BigEndian.Uint64(keys.Key()[1:])), Data: data}
			err := errors.Join(json.Unmarshal(header, &event.Header), event.Decode())
			if !yield(event, err) {
				return
			}
		}
		if err := keys.Error(); err != nil {
			yield(events.Event{}, err)
		}
	}
}
