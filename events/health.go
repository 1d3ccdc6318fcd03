package events

import "time"

// FlapPolicy says when a cable that goes down and up is quarantined. The zero value is never, not even for errors.
type FlapPolicy struct {
	Failures int           `json:"failures"`  // how many failures
	Within   time.Duration `json:"within_ns"` // in this time
	Hold     time.Duration `json:"hold_ns"`   // it is released when it has not failed for this long
}

// Quarantine keeps cables between switches out of use, or releases them. It does not change drains.
type Quarantine struct {
	Held  []Verdict `json:"held,omitempty"`  // now out of use
	Freed []Verdict `json:"freed,omitempty"` // back in use
}

// Kind is KindQuarantine.
func (*Quarantine) Kind() Kind { return KindQuarantine }

// Verdict is one cable of a Quarantine.
type Verdict struct {
	Cable  [2]PortID `json:"cable"`           // the lower port first
	Why    string    `json:"why"`             // for people
	Needed bool      `json:"needed,omitzero"` // it is released as a last path, so its failures still count
	Errors bool      `json:"errors,omitzero"` // it is held for its errors, and not for flapping
}

// Release asks for quarantines to end now.
type Release struct {
	Place  string      `json:"place"`        // as the operator gave it
	Cables [][2]PortID `json:"cables"`       // the cables that Place stood for
	User   string      `json:"user"`         // who asked
	Why    string      `json:"why,omitzero"` // their reason
}

// Kind is KindRelease.
func (*Release) Kind() Kind { return KindRelease }

// Counters are the errors that ports have counted in PortCounters since the bridge last reported them.
type Counters struct {
	Ports []PortErrors `json:"ports"` // those whose counters rose
}

// Kind is KindCounters.
func (*Counters) Kind() Kind { return KindCounters }

// PortErrors is how far a port's counters rose.
type PortErrors struct {
	PortID
	Since time.Time          `json:"since"`          // the last reading before they did
	Rises map[Counter]uint32 `json:"rises"`          // by how much each rose
	Full  []Counter          `json:"full,omitempty"` // saturated: these count no more until they are reset
}

// Counter names one of a port's error counters.
type Counter string

// The counters that tell of a cable's health.
const (
	SymbolErrors    Counter = "symbol_errors"    // SymbolErrorCounter
	LinkRecoveries  Counter = "link_recoveries"  // LinkErrorRecoveryCounter
	LinkDowns       Counter = "link_downs"       // LinkDownedCounter, less those that the bridge saw itself
	ReceiveErrors   Counter = "receive_errors"   // PortRcvErrors
	IntegrityErrors Counter = "integrity_errors" // LocalLinkIntegrityErrors
	BufferOverruns  Counter = "buffer_overruns"  // ExcessiveBufferOverrunErrors
)

// LinkMode is a width and a speed.
type LinkMode struct {
	Width Width `json:"width"` // in physical lanes
	Speed Speed `json:"speed"` // of each lane
}
