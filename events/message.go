package events

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// A message is one JSON object on the stream: a whole event, or one part of a large one. It opens with
// its checksum, which covers every byte behind it, and closes with its data.
type message struct {
	seq Seq
	sum Sum
	frame
	data []byte
	raw  []byte
}

type frame struct {
	Header
	Prev  Sum `json:"prev"` // of the same author's message before this one
	Part  int `json:"part,omitzero"`
	Parts int `json:"parts,omitzero"`
}

const (
	sumOpens  = `{"sum":"`
	sumCloses = `",`
	sumDigits = 32
	dataOpens = `,"data":`
	covered   = len(sumOpens) + sumDigits + len(sumCloses)
)

func checksum(content []byte) Sum {
	hash := sha256.Sum256(content)
	return Sum(hex.EncodeToString(hash[:sumDigits/2]))
}

func seal(f frame, data []byte) (message, error) {
	head, err := json.Marshal(f)
	if err != nil {
		return message{}, err
	}
	content := bytes.Join([][]byte{head[1 : len(head)-1], []byte(dataOpens), data, []byte("}")}, nil)
	sum := checksum(content)
	return message{sum: sum, frame: f, data: data, raw: append([]byte(sumOpens+string(sum)+sumCloses), content...)}, nil
}

func unseal(seq Seq, raw []byte) (message, *Damage) {
	if len(raw) > longestMessage {
		return message{}, &Damage{seq, "is too large"}
	}
	if len(raw) <= covered || !bytes.HasPrefix(raw, []byte(sumOpens)) {
		return message{}, &Damage{seq, "is not an event"}
	}
	m := message{seq: seq, sum: checksum(raw[covered:]), raw: raw}
	if string(raw[:covered]) != sumOpens+string(m.sum)+sumCloses {
		return message{}, &Damage{seq, "does not match its checksum"}
	}
	// No header field can hold these bytes unescaped, so the data, which may be large, is not scanned here.
	head, data, found := bytes.Cut(raw[:len(raw)-1], []byte(dataOpens))
	if !found || raw[len(raw)-1] != '}' || bytes.IndexByte(raw, '\n') >= 0 {
		return message{}, &Damage{seq, "is not one line that ends with its data"}
	}
	if err := json.Unmarshal(append(bytes.Clone(head), '}'), &m.frame); err != nil {
		return message{}, &Damage{seq, fmt.Sprintf("has a bad header: %v", err)}
	}
	if m.Part < min(m.Parts, 1) || m.Part > m.Parts || m.Parts < 0 || m.Parts > mostParts {
		return message{}, &Damage{seq, fmt.Sprintf("is part %d of %d", m.Part, m.Parts)}
	}
	m.data = data
	return m, nil
}

// A chain checks that messages follow each other as they were written, and joins them into events.
type chain struct {
	last  Seq
	whole bool // it began at the log's first message, so each author's first is known too
	heads map[Author]Sum
	parts [][]byte
}

func newChain(after Seq) *chain {
	return &chain{last: after, whole: after == 0, heads: map[Author]Sum{}}
}

// add takes the next message, and returns an event, not yet decoded, if that was its last part.
func (c *chain) add(m message) (*Event, error) {
	if m.seq != c.last+1 {
		return nil, &Damage{c.last + 1, "is missing"}
	}
	head, seen := c.heads[m.Author]
	var flaw string
	if (seen || c.whole) && m.Author != byNobody && head != m.Prev {
		flaw = fmt.Sprintf("does not follow the last by %q: an earlier event was changed or lost", m.Author)
		if m.Author.manages() { // no other writer's mistake may stop the manager
			return nil, &Damage{m.seq, flaw}
		}
	}
	if max(m.Part, 1) != len(c.parts)+1 {
		return nil, &Damage{m.seq, "interrupts an event that has several parts"}
	}
	c.last, c.heads[m.Author], c.parts = m.seq, m.sum, append(c.parts, m.data)
	if m.Part < m.Parts {
		return nil, nil
	}
	data, err := join(c.parts)
	if c.parts = nil; err != nil {
		return nil, &Damage{m.seq, fmt.Sprintf("has a bad part: %v", err)}
	}
	return &Event{Seq: m.seq, Header: m.Header, Sum: m.sum, Data: data, Flaw: flaw}, nil
}

// end checks that the messages did not stop in the middle of an event.
func (c *chain) end() error {
	if len(c.parts) > 0 {
		return &Damage{c.last + 1, "is missing: the event before it has more parts"}
	}
	return nil
}
