package events

// PortKind is a kind of port, by the prefix of OpenSM's qos_ options for it.
type PortKind string

// The kinds of port.
const (
	CAPort      PortKind = "ca"
	SwitchPort  PortKind = "swe" // an external one
	SwitchPort0 PortKind = "sw0" // an enhanced port 0
	RouterPort  PortKind = "rtr"
)

// QoS is how links are shared among the SLs.
type QoS struct {
	Tables  []KindTables `json:"tables,omitempty"`  // with none, QoS is off unless there are rules
	MaxVLs  uint8        `json:"max_vls,omitzero"`  // the most data VLs that the tables use of a link; 0 for all
	Classes []QoSClass   `json:"classes,omitempty"` // from which the tables were made
	Kept    bool         `json:"kept,omitzero"`     // the tables were read from the ports, at a takeover
}

// KindTables are the tables of all ports of a kind. A VL that a link lacks wraps around to one that it has.
type KindTables struct {
	Kind PortKind `json:"kind"` // of port
	VLTables
}

// QoSClass is traffic that has an SL, and a share of every link.
type QoSClass struct {
	Name       string   `json:"name"`                 // for people
	SL         SL       `json:"sl"`                   // that its traffic is told to use
	Share      uint8    `json:"share"`                // in percent of a link that is full
	Partitions []string `json:"partitions,omitempty"` // that use it, by name or PKey
}

// QoSRule gives a QoSLevel to the path queries that match all of its lists that are not empty. The first rule counts.
type QoSRule struct {
	Sources      []string   `json:"sources,omitempty"`      // names of port groups
	Destinations []string   `json:"destinations,omitempty"` // likewise
	PKeys        []Interval `json:"pkeys,omitempty"`        // that the query names, without the membership
	ServiceIDs   []Interval `json:"service_ids,omitempty"`  // that the query names
	QoSClasses   []Interval `json:"qos_classes,omitempty"`  // values of the query's QoSClass field
	Level        QoSLevel   `json:"level"`                  // what the path gets
}

// QoSLevel is a qos-level of OpenSM's qos-policy.conf.
type QoSLevel struct {
	Name    string     `json:"name,omitzero"`     // for people
	SL      SL         `json:"sl"`                // of the path
	MTU     uint16     `json:"mtu,omitzero"`      // the most that the path reports, in bytes
	Rate    RateCode   `json:"rate,omitzero"`     // likewise
	Life    uint8      `json:"life,omitzero"`     // PacketLifeTime
	HasLife bool       `json:"has_life,omitzero"` // whether Life is given
	PKeys   []Interval `json:"pkeys,omitempty"`   // the only partitions in which there is a path
}

// PortGroup is the end ports that any of its lists has. Items with one name are one group.
type PortGroup struct {
	Name       string      `json:"name"`                 // in lower case
	GUIDs      []Interval  `json:"guids,omitempty"`      // PortGUIDs
	Ports      []string    `json:"ports,omitempty"`      // a NodeDescription, /P and the port's number
	Hosts      []string    `json:"hosts,omitempty"`      // names of hosts, for all of their ports
	Partitions []string    `json:"partitions,omitempty"` // by name, for all of their members
	PKeys      []Interval  `json:"pkeys,omitempty"`      // partitions by number, likewise
	Classes    []PortClass `json:"classes,omitempty"`    // kinds of port
}

// Interval is the numbers from one to another.
type Interval struct {
	First uint64 `json:"first,string"` // in decimal, as a string
	Last  uint64 `json:"last,string"`  // likewise, and included
}

// QoSChange says which QoS a plan puts in force.
type QoSChange string

// The changes of QoS.
const (
	QoSAsConfigured QoSChange = "configured"
	QoSOff          QoSChange = "off" // the routes are not safe with the one in force
)
