package events

// Config is how the operator wants the fabric run. Each one replaces the last.
type Config struct {
	Source  Source `json:"source"`            // whether the fabric is real
	Engine  Engine `json:"engine"`            // the routing engine
	Lanes   int    `json:"lanes,omitzero"`    // the most VLs that routes may use; 0 leaves it to the ports
	Roots   []GUID `json:"roots,omitempty"`   // switches, or hosts that stand for their switches
	Compute []GUID `json:"compute,omitempty"` // node or port GUIDs of the hosts that run jobs
	IO      []GUID `json:"io,omitempty"`      // node or port GUIDs of the hosts that serve them

	Observe    bool        `json:"observe,omitzero"`     // another SM is master, and this one only reads
	LMC        uint8       `json:"lmc,omitzero"`         // a host's port that has no LID gets 2^LMC of them
	Prefix     Prefix      `json:"prefix,omitzero"`      // the subnet prefix; with none, the fabric keeps its own
	LIDs       []KnownLID  `json:"lids,omitempty"`       // that another SM had given
	Names      []NodeName  `json:"names,omitempty"`      // that stand in for NodeDescriptions
	Partitions []Partition `json:"partitions,omitempty"` // with none, the fabric keeps its own
	Flaps      FlapPolicy  `json:"flaps,omitzero"`       // when a flapping cable is quarantined

	Cabling []PlannedCable `json:"cabling,omitempty"` // the cabling plan, against which faults are found

	QoS        QoS         `json:"qos,omitzero"`          // how links are shared among the SLs
	QoSRules   []QoSRule   `json:"qos_rules,omitempty"`   // which SL and limits a path gets
	PortGroups []PortGroup `json:"port_groups,omitempty"` // that the rules name

	Reload     *Reload `json:"reload,omitempty"`    // present if a running manager read its files again
	Overwrites bool    `json:"overwrites,omitzero"` // Partitions win over the earlier `asked.partition` events
	Basis      Seq     `json:"basis,omitzero"`      // if present, this is void when other settings came after that event
}

// Reload says who had a configuration read again.
type Reload struct {
	Changed []string `json:"changed"`      // the settings that differed, named as their flags are
	User    string   `json:"user"`         // who asked
	Why     string   `json:"why,omitzero"` // their reason
}

// PlannedCable is a row of a cabling plan.
type PlannedCable struct {
	A PlannedPort `json:"a"` // one end
	B PlannedPort `json:"b"` // the other
}

// PlannedPort is a port as a cabling plan names it. Its device may never have been in the fabric.
type PlannedPort struct {
	Device string `json:"device"`         // a name as the plan has it, or from a dump the description
	Label  string `json:"label,omitzero"` // the port as the plan has it, such as Port 1/4/2 or mlx5_0
	Port   Port   `json:"port,omitzero"`  // from a dump: the port's number, in the place of a label
	GUID   GUID   `json:"guid,omitzero"`  // from a dump: the PortGUID, or that of a switch's port 0
}

// KnownLID is a line of OpenSM's guid2lid.
type KnownLID struct {
	Port GUID  `json:"port"`         // PortGUID
	LID  LID   `json:"lid"`          // the base LID
	LMC  uint8 `json:"lmc,omitzero"` // the port has 2^LMC LIDs
}

// NodeName is a line of a node name map.
type NodeName struct {
	Node GUID   `json:"node"` // NodeGUID
	Name string `json:"name"` // what to call it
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
	User string `json:"user"`         // who asked
	Why  string `json:"why,omitzero"` // their reason
}

// Kind is KindRebalance.
func (*Rebalance) Kind() Kind { return KindRebalance }

// Drain asks for host traffic to be moved off ports, or with Undo lets it back. A cable is drained while either of its
// ports is, also when it is unplugged and plugged in again.
type Drain struct {
	Place string   `json:"place"`         // as the operator gave it, or several with commas
	Ends  []PortID `json:"ends"`          // the ports that Place stood for
	Undo  bool     `json:"undo,omitzero"` // ends the drain
	User  string   `json:"user"`          // who asked
	Why   string   `json:"why,omitzero"`  // their reason

	Singly []PortID `json:"singly,omitempty"` // those of several Ends that were named one by one, and not by their node
	Stays  bool     `json:"stays,omitzero"`   // from here on, a switch in the place of a drained one is drained too
}

// Kind is KindDrain.
func (*Drain) Kind() Kind { return KindDrain }

// Sweep asks the bridge for a heavy sweep, which also reads the LFTs.
type Sweep struct {
	User string `json:"user"` // who asked
}

// Kind is KindSweep.
func (*Sweep) Kind() Kind { return KindSweep }

// Handover asks the master to pass the fabric to a standby.
type Handover struct {
	To    GUID   `json:"to,omitzero"`    // the standby's port GUID; if absent, the one that would win an election
	Force bool   `json:"force,omitzero"` // even if drains or quarantines stay behind
	User  string `json:"user"`           // who asked
}

// Kind is KindHandover.
func (*Handover) Kind() Kind { return KindHandover }
