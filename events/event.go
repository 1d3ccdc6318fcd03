// Package events has the types of the events in a fabric's log, and a reader of the log.
// It is the only Go API that fabricctl offers. The packages below it are for fabricctl's own use.
package events

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// Schema is the version of the event format that this package writes, and the newest that it reads.
const Schema = wire.Schema

// Kind is a string that says what an event's body is. Its first word is observed, asked, decided or applied.
type Kind = wire.Kind

// The kinds of event.
const (
	KindTraps       Kind = "observed.traps"
	KindObservation Kind = "observed.fabric"
	KindConfig      Kind = "asked.config"
	KindRebalance   Kind = "asked.rebalance"
	KindDrain       Kind = "asked.drain"
	KindPlan        Kind = "decided.plan"
	KindApplied     Kind = "applied.wave"

	KindSweep    Kind = "asked.sweep"
	KindHandover Kind = "asked.handover"
	KindOutcome  Kind = "applied.request"

	KindMemberships  Kind = "asked.memberships"
	KindTrees        Kind = "decided.multicast"
	KindTreesApplied Kind = "applied.multicast"

	KindCounters   Kind = "observed.counters"
	KindQuarantine Kind = "decided.quarantine"
	KindRelease    Kind = "asked.release"

	KindEthernet  Kind = "observed.ethernet"
	KindJob       Kind = "asked.job"
	KindSteering  Kind = "decided.ports"
	KindDelivered Kind = "applied.ports"
)

func emptyBody(kind Kind) Body {
	switch kind {
	case KindTraps:
		return new(Traps)
	case KindObservation:
		return new(Observation)
	case KindConfig:
		return new(Config)
	case KindRebalance:
		return new(Rebalance)
	case KindDrain:
		return new(Drain)
	case KindPlan:
		return new(Plan)
	case KindApplied:
		return new(Applied)
	case KindSweep:
		return new(Sweep)
	case KindHandover:
		return new(Handover)
	case KindOutcome:
		return new(Outcome)
	case KindMemberships:
		return new(Memberships)
	case KindTrees:
		return new(Trees)
	case KindTreesApplied:
		return new(TreesApplied)
	case KindCounters:
		return new(Counters)
	case KindQuarantine:
		return new(Quarantine)
	case KindRelease:
		return new(Release)
	case KindClaim:
		return new(Claim)
	case KindStray:
		return new(Stray)
	case KindEthernet:
		return new(Ethernet)
	case KindJob:
		return new(Job)
	case KindSteering:
		return new(Steering)
	case KindDelivered:
		return new(Delivered)
	}
	return nil
}

// Body is what an event says: a pointer to one of this package's event types.
type Body interface{ Kind() Kind }

// Author is a string that names a writer. Each writer has its own subjects and its own chain of checksums.
type Author = wire.Author

// The writers of one manager.
const (
	ByBridge Author = wire.ByBridge
	ByRouter Author = wire.ByRouter
	ByServer Author = wire.ByServer // on an operator's behalf
)

// Seq is a uint64 that is a position in a fabric's log. The first is 1; 0 means none.
type Seq = wire.Seq

// Sum is a string that is a message's checksum: the first 16 bytes of a SHA-256, in hexadecimal.
type Sum = wire.Sum

// Header is what every event says about itself.
type Header struct {
	Schema int       `json:"schema"`
	Kind   Kind      `json:"kind"`
	Author Author    `json:"author"`
	Time   time.Time `json:"time"`  // by the author's clock
	Cause  Seq       `json:"cause"` // the event that led to this one, or 0 if it came from outside
}

// Event is one entry of the log. One that was stored in parts has the sequence and checksum of its last.
type Event struct {
	Seq Seq `json:"seq"`
	Header
	Sum  Sum             `json:"sum"`
	Data json.RawMessage `json:"data"`

	// Logged is when the log took the event, if Time is later than that: its author's clock was fast.
	Logged time.Time `json:"logged,omitzero"`

	// Flaw says what is wrong with an event that is malformed. Readers go on behind it.
	Flaw string `json:"flaw,omitempty"`

	// Body is Data decoded, or nil if that cannot be done or this version does not know the kind.
	Body Body `json:"-"`
}

// Decode fills Body from Data, as a Log has done already. An event that is malformed gets a Flaw instead. The only
// error is for the event of a newer manager, without which all that follows would be misread.
func (e *Event) Decode() error {
	if e.Schema > Schema {
		flaw := fmt.Sprintf("has schema %d, and this version reads up to %d", e.Schema, Schema)
		if wire.IsManager(e.Author) {
			return fmt.Errorf("event %d %s: %w", e.Seq, flaw, wire.ErrUpgrade)
		}
		e.Flaw = flaw
	} else if body := emptyBody(e.Kind); body != nil {
		err := json.Unmarshal(e.Data, body)
		if err != nil {
			e.Flaw = fmt.Sprintf("is not a valid %s: %v", e.Kind, err)
		} else {
			e.Body = body
		}
	}
	if stray, ok := e.Body.(*Stray); ok {
		e.Flaw = fmt.Sprintf("on %q %s", stray.Subject, stray.Problem)
	}
	if e.Body == nil && !json.Valid(e.Data) {
		e.Flaw = "has data that is not JSON"
		e.Data, _ = json.Marshal(string(e.Data)) // a string cannot fail
	}
	return nil
}

// Unknown says that an event is well formed, but of a kind that this version does not know.
func (e *Event) Unknown() bool { return e.Body == nil && e.Flaw == "" }

// When returns the time of the event by the log's clock: its author's, unless that was fast.
func (e Event) When() time.Time { return e.OnLogClock(e.Time) }

// OnLogClock converts a time in the event's body, which its author read from its own clock.
func (e Event) OnLogClock(t time.Time) time.Time {
	if e.Logged.IsZero() || t.IsZero() {
		return t
	}
	return e.Logged.Add(-max(0, e.Time.Sub(t)))
}
