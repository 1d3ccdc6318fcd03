package events

import (
	"encoding/json"
	"time"
)

// Kinds that are about the log itself.
const (
	KindClaim Kind = "asked.claim"
	KindStray Kind = "observed.stray"
)

// Claim says that a new writer goes on as this author. Whoever wrote before is fenced off.
type Claim struct {
	Host string `json:"host"`
}

// Stray stands in for a message on the stream that is no event, so that readers can go on behind it.
type Stray struct {
	Subject string `json:"subject"`
	Problem string `json:"problem"`
	Size    int    `json:"size"`
	Opening []byte `json:"opening"` // its first bytes
}

// Kind implements Body.
func (*Claim) Kind() Kind { return KindClaim }

// Kind implements Body.
func (*Stray) Kind() Kind { return KindStray }

// byNobody is the author of each Stray, and has no chain.
const byNobody Author = "nobody"

// admit unseals a stored message. For one that is no event, every reader makes the same Stray.
// Had it once been an event, its author's next would not follow.
func (l *Log) admit(seq Seq, subject string, stored time.Time, raw []byte) message {
	m, problem := unseal(seq, raw)
	if problem == nil && subject == l.fabric.Subject(m.Author, m.Kind) { // rights are given by subject
		return m
	} else if problem == nil {
		problem = &Damage{seq, "is not on the subject of its author and kind"}
	}
	header, data := stray(subject, problem.Problem, stored, raw)
	m, _ = seal(frame{Header: header}, data) // it has no value that can fail
	m.seq = seq
	return m
}

func stray(subject, problem string, at time.Time, raw []byte) (Header, []byte) {
	const shown = 256
	// An empty message comes as nil or not, by the way that it was read, and must get one sum.
	opening := append([]byte{}, raw[:min(len(raw), shown)]...)
	data, _ := json.Marshal(Stray{subject, problem, len(raw), opening}) // it has no value that can fail
	return Header{Schema, KindStray, byNobody, at.UTC(), 0}, data
}
