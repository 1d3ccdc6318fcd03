package wire

import (
	"encoding/json"
	"time"
)

// KindStray is the kind of the event that stands in for a message that is none.
const KindStray Kind = "observed.stray"

// ByNobody is the author of each stray, and has no chain.
const ByNobody Author = "nobody"

// Parse unseals a stored message. For one that is no event, every reader makes the same stray.
// Had it once been an event, its author's next would not follow.
func Parse(fabric Fabric, seq Seq, subject string, stored time.Time, raw []byte) Message {
	m, damage := Unseal(seq, raw)
	if damage == nil && subject == fabric.Subject(m.Author, m.Kind) { // rights are given by subject
		return m
	}
	problem := "is not on the subject of its author and kind"
	if damage != nil {
		problem = damage.Problem
	}
	header, data := stray(subject, problem, stored, raw)
	m, _ = Seal(Frame{Header: header}, data) // it has no value that can fail
	m.Seq = seq
	return m
}

// stray returns the header and data of an events.Stray.
func stray(subject, problem string, at time.Time, raw []byte) (Header, []byte) {
	const shown = 256
	// An empty message comes as nil or not, by the way that it was read, and must get one sum.
	opening := append([]byte{}, raw[:min(len(raw), shown)]...)
	data, _ := json.Marshal(struct { // it has no value that can fail
		Subject string `json:"subject"`
		Problem string `json:"problem"`
		Size    int    `json:"size"`
		Opening []byte `json:"opening"`
	}{subject, problem, len(raw), opening})
	return Header{Schema, KindStray, ByNobody, at.UTC(), 0}, data
}
