package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// NATS takes 1 MiB in a message and 1,000 messages in an atomic batch, unless it is told otherwise.
const (
	PartSize       = 900 << 10
	maxParts       = 1000
	MaxMessageSize = 1 << 20
)

// Split cuts a JSON object into objects of at most size bytes. The first has all that is not a list, and
// each later one a stretch of one list, so every part can be read alone.
func Split(data []byte, size int) ([][]byte, error) {
	if len(data) <= size {
		return [][]byte{data}, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	parts := [][]byte{nil}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name][0] != '[' || len(fields[name]) == len("[]") {
			continue
		}
		var items []json.RawMessage
		if err := json.Unmarshal(fields[name], &items); err != nil {
			return nil, err
		}
		parts = append(parts, stretches(name, items, size)...)
		delete(fields, name)
	}
	rest, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	parts[0] = rest
	if len(parts) > maxParts || slices.ContainsFunc(parts, func(part []byte) bool { return len(part) > size }) {
		return nil, fmt.Errorf("an event of %d bytes does not fit in %d messages of %d", len(data), maxParts, size)
	}
	return parts, nil
}

func stretches(name string, items []json.RawMessage, size int) (parts [][]byte) {
	const closes = "]}"
	for len(items) > 0 {
		part := append(fmt.Appendf(nil, "{%q:[", name), items[0]...)
		items = items[1:]
		for len(items) > 0 && len(part)+1+len(items[0])+len(closes) <= size {
			part = append(append(part, ','), items[0]...)
			items = items[1:]
		}
		parts = append(parts, append(part, closes...))
	}
	return parts
}

// join undoes Split: lists of the same name are put end to end.
func join(parts [][]byte) ([]byte, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	pieces, size := map[string][][]byte{}, 0
	for _, part := range parts {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(part, &fields); err != nil {
			return nil, err
		}
		for name, value := range fields {
			at := bytes.Index(part, value) // the copy is let go, since all the parts together can be 50 MB
			pieces[name] = append(pieces[name], part[at:at+len(value)])
		}
		size += len(part)
	}
	whole := append(make([]byte, 0, size), '{')
	for i, name := range slices.Sorted(maps.Keys(pieces)) {
		if i > 0 {
			whole = append(whole, ',')
		}
		whole = append(fmt.Appendf(whole, "%q:", name), pieces[name][0]...)
		for _, list := range pieces[name][1:] {
			whole = append(append(whole[:len(whole)-1], ','), list[1:]...)
		}
	}
	return append(whole, '}'), nil
}
