package events

// Applied says that devices took all of a wave, but for its exceptions. Any exception ends the plan:
// the bridge reads what those devices really hold, and the router starts again from that.
type Applied struct {
	Plan       Seq         `json:"plan"`
	Wave       Wave        `json:"wave"`
	Blocks     int         `json:"blocks,omitzero"` // table blocks acknowledged
	Exceptions []Exception `json:"exceptions,omitempty"`
}

// Kind is KindApplied.
func (*Applied) Kind() Kind { return KindApplied }

// Exception is a port, or with Blocks a switch's table, that did not acknowledge its part of a wave.
type Exception struct {
	PortID
	Blocks []LFTBlock `json:"blocks,omitempty"` // rising; each may now hold the old entries or the new
	Why    string     `json:"why"`
}

// Outcome says that the bridge has done the Sweep or Handover that is its cause, or why not.
type Outcome struct {
	Refusal string `json:"refusal,omitzero"`
}

// Kind is KindOutcome.
func (*Outcome) Kind() Kind { return KindOutcome }
