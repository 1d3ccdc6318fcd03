package events

import "cmp"

// ConnectionID is a number that a host's bridge gives to one of its connections.
type ConnectionID uint64

// ConnectionKey names a connection: the sending direction of one RC or UC queue pair.
type ConnectionKey struct {
	Host Name         `json:"host"` // the sender
	ID   ConnectionID `json:"id"`   // unique on that host
}

// Compare orders by host, then ID.
func (k ConnectionKey) Compare(other ConnectionKey) int {
	return cmp.Or(cmp.Compare(k.Host, other.Host), cmp.Compare(k.ID, other.ID))
}

// Connections is what hosts have opened and closed since the last such event, and where that leads.
type Connections struct {
	Closed []ConnectionKey  `json:"closed,omitempty"` // these come first
	Open   []OpenConnection `json:"open,omitempty"`   // new or changed, each whole
}

// Kind is KindConnections.
func (*Connections) Kind() Kind { return KindConnections }

// OpenConnection is a flow that cannot move: it keeps its port until it is closed.
type OpenConnection struct {
	ConnectionKey
	Job  Name   `json:"job"`           // the connection's job
	User string `json:"user,omitzero"` // whose process has it
	Pair
	Planned   Course    `json:"planned,omitzero"`   // the port that it was offered, and where that led then
	Unplanned Unplanned `json:"unplanned,omitzero"` // why it was offered none, though it leaves its leaf
	InUse     Course    `json:"in_use,omitzero"`    // once the host has told; the planned port alone means as planned
	Takes     JobFlow   `json:"takes,omitzero"`     // the registered flow in whose place it counts
}

// JobFlow is one of the flows that a job was registered with.
type JobFlow struct {
	Asked Seq `json:"asked"` // the `asked.job`
	Flow  int `json:"flow"`  // the flow's index in it
}
