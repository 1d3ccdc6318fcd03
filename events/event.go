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

// Kind says what an event's body is. Its first word is observed, asked, decided or applied.
type Kind = wire.Kind

// The kinds of event, each with its authors.
const (
	KindTraps       Kind = "observed.traps"  // bridge
	KindObservation Kind = "observed.fabric" // bridge, import
	KindConfig      Kind = "asked.config"    // server; bridge, when a takeover keeps the settings
	KindRebalance   Kind = "asked.rebalance" // server; router, to make room for multicast
	KindDrain       Kind = "asked.drain"     // server
	KindPlan        Kind = "decided.plan"    // router, import
	KindApplied     Kind = "applied.wave"    // bridge

	KindPortChange Kind = "asked.port"    // server
	KindReplace    Kind = "asked.replace" // server

	KindSweep    Kind = "asked.sweep"     // server
	KindHandover Kind = "asked.handover"  // server
	KindOutcome  Kind = "applied.request" // bridge

	KindMemberships   Kind = "asked.memberships"   // bridge
	KindSubscriptions Kind = "asked.subscriptions" // bridge
	KindTrees         Kind = "decided.multicast"   // router
	KindTreesApplied  Kind = "applied.multicast"   // bridge

	KindServices Kind = "asked.services" // bridge

	KindPartitionEdit Kind = "asked.partition" // server

	KindCounters   Kind = "observed.counters"   // bridge
	KindFirmware   Kind = "observed.firmware"   // bridge
	KindCongestion Kind = "observed.congestion" // bridge
	KindQuarantine Kind = "decided.quarantine"  // router
	KindAccept     Kind = "asked.accept"        // server
	KindRelease    Kind = "asked.release"       // server

	KindEthernet  Kind = "observed.ethernet" // eth-DEVICE, table
	KindJob       Kind = "asked.job"         // server
	KindSteering  Kind = "decided.ports"     // roce
	KindDelivered Kind = "applied.ports"     // eth-DEVICE

	KindConnections Kind = "decided.connections" // roce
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
	case KindPortChange:
		return new(PortChange)
	case KindReplace:
		return new(Replace)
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
	case KindPartitionEdit:
		return new(PartitionEdit)
	case KindServices:
		return new(Services)
	case KindSubscriptions:
		return new(Subscriptions)
	case KindTrees:
		return new(Trees)
	case KindTreesApplied:
		return new(TreesApplied)
	case KindCounters:
		return new(Counters)
	case KindFirmware:
		return new(Firmware)
	case KindCongestion:
		return new(Congestion)
	case KindQuarantine:
		return new(Quarantine)
	case KindAccept:
		return new(Accept)
	case KindRelease:
		return new(Release)
	case KindClaim:
		return new(Claim)
	case KindArchived:
		return new(Archived)
	case KindCheckpoint:
		return new(Checkpoint)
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
	case KindConnections:
		return new(Connections)
	}
	return nil
}

// Body is what an event says: a pointer to one of this package's event types.
type Body interface{ Kind() Kind }

// Author names a writer. Each writer has its own subjects and its own chain of checksums.
type Author = wire.Author

// The writers of one manager.
const (
	ByBridge Author = wire.ByBridge
	ByRouter Author = wire.ByRouter
	ByServer Author = wire.ByServer // on an operator's behalf
)

// Seq is a position in a fabric's log, as a uint64. The first is 1; 0 means none.
type Seq = wire.Seq

// Sum is a message's checksum: the first 16 bytes of a SHA-256, in hexadecimal.
type Sum = wire.Sum

// Header is what every event says about itself.
type Header struct {
	// Schema: the format's version; a reader refuses a manager's event that is newer than it knows
	Schema int       `json:"schema"`
	Kind   Kind      `json:"kind"`   // what the data is
	Author Author    `json:"author"` // who wrote it
	Time   time.Time `json:"time"`   // by the author's clock
	Cause  Seq       `json:"cause"`  // the event that led to this one, or 0 if it came from outside
}

// Event is one entry of the log, as `fabricctl events` prints it.
type Event struct {
	Seq Seq `json:"seq"` // its position in the log; of its last message, if it was stored in parts
	Header
	Sum  Sum             `json:"sum"`  // the checksum of its last message
	Data json.RawMessage `json:"data"` // the fields of its kind

	Logged time.Time `json:"logged,omitzero"` // when the log took it, if Time is later: its author's clock was fast

	Flaw string `json:"flaw,omitempty"` // what is wrong with it, if it is malformed; readers go on past it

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
