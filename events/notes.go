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
	const shown = 256
	data, _ := json.Marshal(Stray{subject, problem.Problem, len(raw), raw[:min(len(raw), shown)]}) // has no value that can fail
	m, _ = seal(frame{Header: Header{Schema, KindStray, byNobody, stored.UTC(), 0}}, data)
	m.seq = seq
	return m
}
