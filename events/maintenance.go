package events

// PortChange asks for ports to be disabled, enabled or reset. Their cables count as drained from then on, until the
// link is back after an enable or a reset. It replaces any earlier request for those ports.
type PortChange struct {
	Place  string     `json:"place"`          // as the operator gave it
	Action PortAction `json:"action"`         // what to do
	Ports  []PortID   `json:"ports"`          // of each cable, the port that is written
	Force  bool       `json:"force,omitzero"` // even while hosts' paths cross them
	User   string     `json:"user"`           // who asked
	Why    string     `json:"why,omitzero"`   // their reason
}

// Kind is KindPortChange.
func (*PortChange) Kind() Kind { return KindPortChange }

// PortAction is a change of a port's physical state.
type PortAction string

// The actions.
const (
	DisablePort PortAction = "disable" // to Disabled, and again whenever the port is found otherwise
	EnablePort  PortAction = "enable"  // from Disabled to Polling
	ResetPort   PortAction = "reset"   // to Polling, once, so that the link trains again
)

// PortWrite changes one port's physical state.
type PortWrite struct {
	PortID
	Action PortAction `json:"action"` // what to do
}

// Replace gives a node the LIDs, routes, partitions, drains and history of another. It takes effect once the new
// node is in the fabric and the old one is not.
type Replace struct {
	Old  GUID   `json:"old"`           // NodeGUID
	New  GUID   `json:"new"`           // NodeGUID
	Undo bool   `json:"undo,omitzero"` // withdraws one that has not taken effect
	User string `json:"user"`          // who asked
	Why  string `json:"why,omitzero"`  // their reason
}

// Kind is KindReplace.
func (*Replace) Kind() Kind { return KindReplace }
