// Package events is the vocabulary of a fabric's log, and a client that reads and appends to it.
// It is the only Go API that fabricctl offers: names and JSON fields here are added to, never changed.
package events

import (
	"encoding/json"
	"fmt"
	"time"
)

// Schema is the version of the event format that this package writes, and the newest that it reads.
const Schema = 1

// Kind says what an event's body is. Its first word is observed, asked, decided or applied.
type Kind string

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

// Author names a writer. Each writer has its own subjects and its own chain of checksums.
type Author string

// The writers of one manager.
const (
	ByBridge Author = "bridge"
	ByRouter Author = "router"
	ByServer Author = "server" // on an operator's behalf
)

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

// Decode fills Body from Data. A Reader has done this already.
func (e *Event) Decode() error {
	if e.Schema > Schema {
		return fmt.Errorf("event %d has schema %d, and this version reads up to %d: %w", e.Seq, e.Schema, Schema, errUpgrade)
	}
	body := emptyBody(e.Kind)
	if body == nil {
		return nil
	}
	if err := json.Unmarshal(e.Data, body); err != nil {
		return &Damage{e.Seq, fmt.Sprintf("is not a valid %s: %v", e.Kind, err)}
	}
	e.Body = body
	return nil
}

// Sum is a message's checksum: the first 16 bytes of a SHA-256, in hexadecimal.
type Sum string

// Damage is the error for a log that is not as it was written.
type Damage struct {
	Seq     Seq // the first message in doubt
	Problem string
}

func (d *Damage) Error() string {
	return fmt.Sprintf("the log is damaged: event %d %s", d.Seq, d.Problem)
}
