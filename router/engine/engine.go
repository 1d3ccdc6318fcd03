// Package engine is what a routing engine implements. To add one, write a package with an Engine, and name it in
// router.Engines. An engine is pure, and only proposes: the router sends nothing that the verifier has not proved.
package engine

import (
	"iter"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/schedule"
)

// Engine computes LFTs. An error makes the router try something else, and becomes a note of the plan.
type Engine interface {
	// Name is the value of --engine.
	Name() events.Engine
	// Route computes LFTs from the cabling and the configuration alone.
	Route(*Request) (*Proposal, error)
	// Repair makes the held LFTs sound, whatever they are, with the help of what the state's Routing remembers.
	Repair(*Request) (*Proposal, error)
}

// Request is the fabric to route. The graph has at least one switch.
//
// An engine leaves all of it as it found it. Held shares its memory with the state's LFTs, which are too large to
// copy, so an engine that tries out entries in Held restores them before it returns.
type Request struct {
	schedule.Start
	Graph  *fabric.Graph  // Live without the drained and quarantined cables: what the new LFTs may use
	Closed fabric.PortSet // ports into which no entry may lead, not even one for a host that has left
	SMLID  events.LID     // the manager's own
	State  *projector.State

	// Memory, if not nil, is that of the last proposal that was proved, and Drift is how the LFTs now differ from what
	// that proposed, in the numbering of its graph. An engine may edit or ignore it, and proposes the same either way.
	Memory  Memory
	Drift   fabric.Drift
	Touched []*fabric.Node // by GUID: those whose ports may need writes

	Running bool // some host may have open connections
	Gained  bool // cables between switches have come that do not yet have their share of the traffic
	Gentle  bool // better balance is no reason to drop traffic, even for a moment
}

// Proposal is new LFTs, as the waves that write them.
type Proposal struct {
	// Schedules yields ways to the same LFTs, the least disruptive first. The first that is proved safe is taken.
	// An engine on one VL gets them from Request.To or Request.Write.
	Schedules iter.Seq[schedule.Schedule]
	// Routing is what the log is to remember for the next repair, or nil if that stays the same.
	Routing *events.Routing
	Notes   []string
	// Rerouted is the plan's.
	Rerouted []events.LID
	// Memory is optional.
	Memory Memory
}

// Memory is what an engine knows of the LFTs that it has proposed, so that its next repair need not read them all.
type Memory interface {
	// Graph is that of the request.
	Graph() *fabric.Graph
}

// Recogniser is an engine that `auto` may choose.
type Recogniser interface {
	Recognise(*fabric.Graph) Match
}

// Match is how well a fabric's shape suits an engine.
type Match struct {
	Fit     Fit
	Why     string // for people; it may also say why not
	MultiVL bool   // hosts would have to use several SLs
}

// Fit ranks the engines for `auto`. Of equal ones, the first in the list is chosen.
type Fit int

// The fits, worst first.
const (
	Unfit  Fit = iota
	Weak       // the fabric has the shape, but may well be meant as another
	Likely     // it has the shape on the whole
	Exact      // the place of every switch in the shape is known
)

// Adopter is an engine that can tell its own LFTs, and so the SLs that go with them, which no device reports.
type Adopter interface {
	// Adopt returns a proposal that keeps the held LFTs, or nil if they are not the engine's.
	Adopt(*Request) *Proposal
}

// HostOrderer is an engine whose routes are best when MPI jobs take the hosts in a certain order.
type HostOrderer interface {
	HostOrder(*fabric.Graph, events.Config) []events.PortID
}

// NewRouting returns the record of fresh routes on one VL.
func (r *Request) NewRouting(name events.Engine) *events.Routing {
	s := r.State
	return &events.Routing{Engine: name, Why: s.Routing.Why, Lanes: 1, Lists: ListsDigest(s.Config), Renewed: s.Seq}
}
