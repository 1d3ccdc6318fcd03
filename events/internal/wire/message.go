package wire

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"
)

// A Message is one JSON object on the stream: a whole event, or one part of a large one. It opens with
// its checksum, which covers every byte behind it, and closes with its data.
type Message struct {
	Seq Seq
	Sum Sum
	Frame
	Data []byte
	Raw  []byte // all of it, as stored

	Logged time.Time // when the log took it, if Time is later
}

// Frame is what a message has between its checksum and its data.
type Frame struct {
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

// Checksum returns the first 16 bytes of a SHA-256, in hexadecimal.
func Checksum(content []byte) Sum {
	hash := sha256.Sum256(content)
	return Sum(hex.EncodeToString(hash[:sumDigits/2]))
}

// Seal makes a message, which has no sequence yet.
func Seal(f Frame, data []byte) (Message, error) {
	head, err := json.Marshal(f)
	if err != nil {
		return Message{}, err
	}
	content := bytes.Join([][]byte{head[1 : len(head)-1], []byte(dataOpens), data, []byte("}")}, nil)
	sum := Checksum(content)
	raw := append([]byte(sumOpens+string(sum)+sumCloses), content...)
	return Message{Sum: sum, Frame: f, Data: data, Raw: raw}, nil
}

// Unseal checks a message and reads its frame.
func Unseal(seq Seq, raw []byte) (Message, *Damage) {
	if len(raw) > MaxMessageSize {
		return Message{}, &Damage{seq, "is too large"}
	}
	if len(raw) <= covered || !bytes.HasPrefix(raw, []byte(sumOpens)) {
		return Message{}, &Damage{seq, "is not an event"}
	}
	m := Message{Seq: seq, Sum: Checksum(raw[covered:]), Raw: raw}
	if string(raw[:covered]) != sumOpens+string(m.Sum)+sumCloses {
		return Message{}, &Damage{seq, "does not match its checksum"}
	}
	// No header field can hold these bytes unescaped, so the data, which may be large, is not scanned here.
	head, data, found := bytes.Cut(raw[:len(raw)-1], []byte(dataOpens))
	if !found || raw[len(raw)-1] != '}' || bytes.IndexByte(raw, '\n') >= 0 {
		return Message{}, &Damage{seq, "is not one line that ends with its data"}
	}
	if err := json.Unmarshal(append(bytes.Clone(head), '}'), &m.Frame); err != nil {
		return Message{}, &Damage{seq, fmt.Sprintf("has a bad header: %v", err)}
	}
	if m.Part < min(m.Parts, 1) || m.Part > m.Parts || m.Parts < 0 || m.Parts > maxParts {
		return Message{}, &Damage{seq, fmt.Sprintf("is part %d of %d", m.Part, m.Parts)}
	}
	m.Time = m.Time.UTC()
	if m.Time.Year() < 1 || m.Time.Year() >= 9999 { // no zone may take it beyond what JSON can say
		return Message{}, &Damage{seq, "has an impossible time"}
	}
	m.Data = data
	return m, nil
}
