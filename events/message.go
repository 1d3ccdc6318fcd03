package events

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"
)

// A message is one JSON object on the stream: a whole event, or one part of a large one. It opens with
// its checksum, which covers every byte behind it, and closes with its data.
type message struct {
	seq Seq
	sum Sum
	frame
	data []byte
	raw  []byte

	logged time.Time // only if Time is later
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
	m.Time = m.Time.UTC()
	if m.Time.Year() < 1 || m.Time.Year() >= 9999 { // no zone may take it beyond what JSON can say
		return message{}, &Damage{seq, "has an impossible time"}
	}
	m.data = data
	return m, nil
}
