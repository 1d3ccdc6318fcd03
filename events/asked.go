package events

// Config is how the operator wants the fabric run. Each one replaces the last.
type Config struct {
	Source  Source `json:"source"`
	Engine  Engine `json:"engine"`
	Lanes   int    `json:"lanes,omitzero"`    // the most that routes may use; 0 leaves it to the ports
	Roots   []GUID `json:"roots,omitempty"`   // switches, or hosts that stand for their switches
	Compute []GUID `json:"compute,omitempty"` // node or port GUIDs of the hosts that run jobs
	IO      []GUID `json:"io,omitempty"`      // node or port GUIDs of the hosts that serve them
}

// Kind is KindConfig.
func (*Config) Kind() Kind { return KindConfig }

// Source says whether a log is about real devices. It never changes.
type Source string

// The sources of a log.
const (
	FromUmad Source = "umad"
	FromSim  Source = "sim"
)

// Engine names a routing engine.
type Engine string

// The engines.
const (
	Auto    Engine = "auto" // chosen by the fabric's shape; a plan names the choice
	UpDown  Engine = "updn"
	FatTree Engine = "ftree"
	LASH    Engine = "lash"
)

// Rebalance asks for routes computed afresh, even though that moves healthy traffic.
type Rebalance struct {
	User string `json:"user"`
}

// Kind is KindRebalance.
func (*Rebalance) Kind() Kind { return KindRebalance }

// Drain asks for host traffic to be moved off ports, or with Undo lets it back. A cable is drained while
// either of its ends is, also when it is unplugged and plugged in again.
type Drain struct {
	Place string `json:"place"` // as the operator gave it
	Ends  []End  `json:"ends"`
	Undo  bool   `json:"undo,omitzero"`
	User  string `json:"user"`
	Why   string `json:"why,omitzero"`
}

// Kind is KindDrain.
func (*Drain) Kind() Kind { return KindDrain }
