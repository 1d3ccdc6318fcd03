package events

// Plan takes the fabric from what it held at Basis to what the router wants, in verified waves. It is void if an
// observation lies between Basis and itself. A later observation or a failed wave ends it early.
type Plan struct {
	Basis   Seq      `json:"basis"`            // the last event that the router had read
	Reason  string   `json:"reason"`           // for people
	Notes   []string `json:"notes,omitempty"`  // what an operator should know: a fallback, healthy paths moved
	Stopped int      `json:"stopped,omitzero"` // LFT entries that drop packets for a while, for want of a safe order
	Refused bool     `json:"refused,omitzero"` // no safe plan was found, so nothing is sent; Reason says why

	Routing *Routing      `json:"routing,omitempty"` // absent while it stays the same
	LIDs    []Assignment  `json:"lids,omitempty"`    // new or changed
	PKeys   []PKeyWrite   `json:"pkeys,omitempty"`   // at the `pkeys` wave, or the `address` wave once links are armed
	MLIDs   []GroupMLID   `json:"mlids,omitempty"`   // of the groups that had none
	Waves   []Step        `json:"waves,omitempty"`   // what each wave does, in order; the first is wave 1
	Tables  []TableChange `json:"tables,omitempty"`  // LFT changes, by wave and then switch
	MFTs    []MFTChange   `json:"mfts,omitempty"`    // MFT changes, by wave

	Revoked  []PKeyWrite `json:"revoked,omitempty"`  // at the `revoke` wave
	Withheld []PKey      `json:"withheld,omitempty"` // partitions that get no new member: a former one is out of reach

	// Rerouted: rising, the LIDs whose entries it writes for good; the others are moved back when their paths return
	Rerouted []LID `json:"rerouted,omitempty"`

	VLs []VLChange `json:"vls,omitempty"` // SL2VL and VLArb changes, at the `lanes` wave

	QoS        QoSChange `json:"qos,omitzero"`         // in force after the `lanes` wave; absent while it stays the same
	QoSRefusal string    `json:"qos_refusal,omitzero"` // why the configured QoS is not put in force

	Ports []PortWrite `json:"ports,omitempty"` // at the `ports` wave

	NewLevels  bool      `json:"new_levels,omitzero"`  // whether Levels replaces the SLs in force, at the `lanes` wave
	Levels     SLs       `json:"levels,omitempty"`     // the SL of each pair of switches
	Relevelled [][2]GUID `json:"relevelled,omitempty"` // switch pairs whose open connections keep the wrong SL
}

// Kind is KindPlan.
func (*Plan) Kind() Kind { return KindPlan }

// TablesOf returns the LFT changes that a wave writes.
func (p *Plan) TablesOf(wave Wave) []TableChange {
	var changes []TableChange
	for _, change := range p.Tables {
		if change.Wave == wave {
			changes = append(changes, change)
		}
	}
	return changes
}

// OnlyPKeys says whether the plan writes PKey tables and nothing else.
func (p *Plan) OnlyPKeys() bool { return len(p.Waves) > 0 && p.Waves[len(p.Waves)-1] == SetPKeys }

// Entries counts the LFT entries that all waves write together.
func (p *Plan) Entries() (entries int) {
	for _, change := range p.Tables {
		entries += change.Runs.Len()
	}
	return entries
}

// Wave numbers a plan's waves from 1. Within a wave SMPs may land in any order.
type Wave int

// Step is what a wave does.
type Step string

// The steps of a plan.
const (
	Address   Step = "address"  // give every port its LID and MasterSMLID, arm the links in Init, and write PKey tables
	WriteLFTs Step = "tables"   // write the LFT changes of this wave
	SetVLs    Step = "lanes"    // write the plan's SL2VL and VLArb changes, and give hosts its SLs
	Activate  Step = "activate" // set every waiting link to Active

	RevokePKeys Step = "revoke" // take PKeys from ports, before others get the same
	SetPKeys    Step = "pkeys"  // write PKey tables, in a plan that has no `address` wave

	PauseMulticast Step = "hush"  // stop multicast between switches, which could deadlock with the new routes
	TrimMulticast  Step = "trim"  // stop it only into unresponsive ports, behind which a switch may still forward
	PruneMFTs      Step = "prune" // the first wave of a `decided.multicast`
	GraftMFTs      Step = "graft" // its second

	SetPorts Step = "ports" // disable, enable or reset ports; it is a plan's only wave, and an observation follows

	Fence Step = "fence" // restart the links of unresponsive switches, to carry nothing until they are activated
)

// Assignment gives a host's port, or port 0 of a switch, its LID.
type Assignment struct {
	PortID
	LID LID   `json:"lid"`          // the base LID; 0 takes it away
	LMC uint8 `json:"lmc,omitzero"` // the port has 2^LMC LIDs
}

// Routing is what an engine must remember in order to repair its routes.
type Routing struct {
	Engine Engine `json:"engine"`          // the engine that made the routes
	Why    string `json:"why,omitzero"`    // why this engine and not another
	Lanes  int    `json:"lanes"`           // how many VLs the routes use
	Roots  []GUID `json:"roots,omitempty"` // the root switches
	Order  []GUID `json:"order,omitempty"` // of the switches: a hop to an earlier one goes up
	Lists  string `json:"lists,omitzero"`  // a digest of the root, compute and I/O lists that the routes follow
	Found  bool   `json:"found,omitzero"`  // the LFTs are from a takeover, and are only repaired until a rebalance
	Peak   int64  `json:"peak,omitzero"`   // the busiest channel's load when they were last as good as fresh

	BaseOrder []GUID `json:"base_order,omitempty"` // the order to return to, while failures have changed it
	Cables    int    `json:"cables,omitzero"`      // how many the fabric had when its routes were last as good as fresh

	GroupLevel SL `json:"group_level,omitzero"` // if not 0, an SL that the routes leave to multicast

	Dormant []GUID   `json:"dormant,omitempty"` // switches whose SLs no connection uses
	Spare   []PortID `json:"spare,omitempty"`   // ports left unused on purpose; they do not count as new cables
	Axes    []Axis   `json:"axes,omitempty"`    // of the mesh or torus for which the SLs were chosen
	Grid    []GUID   `json:"grid,omitempty"`    // its switches, present or not, with the last axis counting fastest

	// Renewed: the basis of the latest plan that routed afresh; each plan does so until one is applied in full
	Renewed Seq `json:"renewed,omitzero"`
	Grown   Seq `json:"grown,omitzero"` // likewise, of the latest plan that gave new cables their share
}

// Axis is one dimension of a mesh or torus.
type Axis struct {
	Side int  `json:"side"`          // how many switches it has
	Ring bool `json:"ring,omitzero"` // the last is cabled to the first
}

// MapsVLs says whether any traffic needs a VL other than VL0.
func (r Routing) MapsVLs() bool { return r.Lanes > 1 || r.GroupLevel != 0 }
