package events

import "time"

// FlapPolicy says when a cable that comes and goes is kept out of use. The zero value is never.
type FlapPolicy struct {
	Failures int           `json:"failures"`  // so many
	Within   time.Duration `json:"within_ns"` // in this time
	Hold     time.Duration `json:"hold_ns"`   // keep it out until it has not failed for so long
}

// Quarantine keeps cables between switches out of use, or lets them back. Drains are not touched by either.
type Quarantine struct {
	Held  []Verdict `json:"held,omitempty"`
	Freed []Verdict `json:"freed,omitempty"`
}

// Kind is KindQuarantine.
func (*Quarantine) Kind() Kind { return KindQuarantine }

// Verdict is one cable of a Quarantine.
type Verdict struct {
	Cable  [2]PortID `json:"cable"`           // the lower end first
	Why    string    `json:"why"`             // for people
	Needed bool      `json:"needed,omitzero"` // it is freed as a last path, so its failures still count
}

// Release asks for quarantines to end now.
type Release struct {
	Place  string      `json:"place"` // as the operator gave it
	Cables [][2]PortID `json:"cables"`
	User   string      `json:"user"`
	Why    string      `json:"why,omitzero"`
}

// Kind is KindRelease.
func (*Release) Kind() Kind { return KindRelease }

// Counters are the errors that ports have counted since the bridge last reported them.
type Counters struct {
	Ports []PortErrors `json:"ports"`
}

// Kind is KindCounters.
func (*Counters) Kind() Kind { return KindCounters }

// PortErrors is how far a port's counters rose.
type PortErrors struct {
	PortID
	Since time.Time          `json:"since"` // the last reading before they did
	Rises map[Counter]uint32 `json:"rises"`
	Full  []Counter          `json:"full,omitempty"` // these have reached their top, and show no more until they are reset
}

// Counter names one of a port's error counters.
type Counter string

// The counters that tell of a cable's health.
const (
	SymbolErrors    Counter = "symbol_errors"
	LinkRecoveries  Counter = "link_recoveries"
	LinkDowns       Counter = "link_downs" // that the bridge did not see for itself
	ReceiveErrors   Counter = "receive_errors"
	IntegrityErrors Counter = "integrity_errors"
	BufferOverruns  Counter = "buffer_overruns"
)

// LinkMode is a width and a speed.
type LinkMode struct {
	Width Width `json:"width"`
	Speed Speed `json:"speed"`
}
