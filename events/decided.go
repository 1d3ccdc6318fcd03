package events

// Plan takes the fabric from what it held at Basis to what the router wants, in verified waves.
// It is void if the bridge reported news after Basis, and news or a failed wave ends it early.
type Plan struct {
	Basis   Seq      `json:"basis"`
	Reason  string   `json:"reason"`           // for people
	Notes   []string `json:"notes,omitempty"`  // what an operator should know: a fallback, healthy paths moved
	Stopped int      `json:"stopped,omitzero"` // working entries that drop packets for a while, for want of a safe order
	Refused bool     `json:"refused,omitzero"` // no safe plan was found, so nothing is sent; Reason says why

	Routing *Routing      `json:"routing,omitempty"` // absent while it stays the same
	LIDs    []Assignment  `json:"lids,omitempty"`    // new or changed
	MLIDs   []GroupMLID   `json:"mlids,omitempty"`   // of the groups that had none
	Waves   []Step        `json:"waves,omitempty"`   // wave n is Waves[n-1]
	Tables  []TableChange `json:"tables,omitempty"`  // by wave, then switch

	// With NewLevels, Levels replace those in force at the SetVLs wave.
	NewLevels  bool      `json:"new_levels,omitzero"`
	Levels     SLs       `json:"levels,omitempty"`
	Relevelled [][2]GUID `json:"relevelled,omitempty"` // pairs of switches whose hosts' open connections keep the wrong level
}

// Kind is KindPlan.
func (*Plan) Kind() Kind { return KindPlan }

// TablesOf returns the changes that a wave writes.
func (p *Plan) TablesOf(wave Wave) []TableChange {
	var changes []TableChange
	for _, change := range p.Tables {
		if change.Wave == wave {
			changes = append(changes, change)
		}
	}
	return changes
}

// Entries counts the table entries that all waves write together.
func (p *Plan) Entries() (entries int) {
	for _, change := range p.Tables {
		entries += change.Runs.Len()
	}
	return entries
}

// Wave numbers a plan's waves from 1. Within a wave packets may land in any order.
type Wave int

// Step is what a wave does.
type Step string

// The steps of a plan.
const (
	Address   Step = "address"  // give every port its LID and the manager's, and arm waiting links
	WriteLFTs Step = "tables"   // write the table changes of this wave
	SetVLs    Step = "lanes"    // map each level to its lane, and give hosts the plan's levels
	Activate  Step = "activate" // let every waiting link carry traffic

	PauseMulticast Step = "hush" // stop multicast between switches, since its trees could deadlock with the new routes
	TrimMulticast  Step = "trim" // stop it only into silent ports, behind which a switch may still forward

	Fence Step = "fence" // restart the links of silent switches, so that they carry nothing until they are activated
)

// Assignment gives a host's port, or port 0 of a switch, its address. LID 0 takes it away.
type Assignment struct {
	PortID
	LID LID   `json:"lid"`
	LMC uint8 `json:"lmc,omitzero"` // the port has 2^LMC addresses, from LID up
}

// Routing is what an engine must remember in order to repair its tables.
type Routing struct {
	Engine Engine `json:"engine"`
	Why    string `json:"why,omitzero"` // this engine and not another
	Lanes  int    `json:"lanes"`
	Roots  []GUID `json:"roots,omitempty"`
	Order  []GUID `json:"order,omitempty"` // of the switches: a hop to an earlier one goes up
	Lists  string `json:"lists,omitzero"`  // a digest of the root, compute and I/O lists that the routes follow
	Found  bool   `json:"found,omitzero"`  // the tables were in place at a takeover, and are only repaired until a rebalance
	Peak   int64  `json:"peak,omitzero"`   // the strain on their busiest channel then, in the engine's own units

	GroupLevel SL `json:"group_level,omitzero"` // if not 0, a level that the routes leave to multicast

	Dormant []GUID   `json:"dormant,omitempty"` // switches whose levels no connection uses
	Spare   []PortID `json:"spare,omitempty"`   // ports that were left unused on purpose, and so are no returning cable's

	// The bases of the latest plans that routed afresh, and that gave new cables their share.
	// Until that plan or a later one is applied in full, the next plan owes the same.
	Renewed Seq `json:"renewed,omitzero"`
	Grown   Seq `json:"grown,omitzero"`
}

// MapsVLs says whether any traffic needs a lane other than the first.
func (r Routing) MapsVLs() bool { return r.Lanes > 1 || r.GroupLevel != 0 }
