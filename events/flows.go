package events

import "net/netip"

// UDPPort is the source port of a RoCEv2 connection, by which switches choose its path. 0 means none.
type UDPPort uint16

// The source ports that RoCEv2 may use.
const (
	FirstUDPPort UDPPort = 0xC000
	LastUDPPort  UDPPort = 0xFFFF
)

// Pair is the two hosts of a flow, in the direction of its data.
type Pair struct {
	From netip.Addr `json:"from,omitzero"` // the sender
	To   netip.Addr `json:"to,omitzero"`   // the receiver
}

// Job registers RoCE flows, in place of any that the name had. With none, it ends the job.
type Job struct {
	Name  Name   `json:"name"`            // the job
	User  string `json:"user,omitzero"`   // who asked
	Flows []Pair `json:"flows,omitempty"` // a pair comes once for each of its connections
}

// Kind is KindJob.
func (*Job) Kind() Kind { return KindJob }

// Steering gives flows their source ports. It is void for a job that was registered after Basis.
type Steering struct {
	Basis   Seq      `json:"basis"`             // the last event that the router had read
	Moved   int      `json:"moved"`             // flows that had a port and get another
	Choices []Choice `json:"choices,omitempty"` // new or changed

	Unresponsive []Name `json:"unresponsive,omitempty"` // all the switches whose bridges do not answer
}

// Kind is KindSteering.
func (*Steering) Kind() Kind { return KindSteering }

// Choice is one flow's source port, and where that leads. A flow inside one leaf has neither Uplink nor Unplanned.
type Choice struct {
	Job       Name      `json:"job"`                // the flow's job
	Flow      int       `json:"flow"`               // its index in the job
	Port      UDPPort   `json:"port"`               // the UDP source port
	Uplink    LinkEnd   `json:"uplink,omitzero"`    // by which the flow leaves its first leaf
	Unplanned Unplanned `json:"unplanned,omitzero"` // why the path is not known
	Path      Path      `json:"path,omitzero"`      // where the port leads
	InUse     Course    `json:"in_use,omitzero"`    // another port that the host still has, or a connection's own
}

// Unplanned is why a flow's path is left to chance.
type Unplanned string

// The reasons for which a flow has no plan.
const (
	NoLeaf      Unplanned = "no-leaf"      // an address is on no known switch, or on several
	NoSample    Unplanned = "no-sample"    // a switch's hash was not measured for this pair
	StaleSample Unplanned = "stale-sample" // it was, but that switch has since lost a link
	NoPath      Unplanned = "no-path"      // no measured port leads to the last leaf
	NoAnswer    Unplanned = "no-answer"    // a switch's bridge did not answer
	Unasked     Unplanned = "unasked"      // the connection was made with a port of its own
)

// Delivered says that a host's file has the source ports of all its flows.
type Delivered struct {
	Host     netip.Addr `json:"host"`     // the host's address
	Steering Seq        `json:"steering"` // the `decided.ports` after which they were so
}

// Kind is KindDelivered.
func (*Delivered) Kind() Kind { return KindDelivered }
