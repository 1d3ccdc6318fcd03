// Package preflight holds what is learned of a fabric before taking it over. The bridge adds what it reads in the
// devices, and the router what it would decide.
package preflight

import "slices"

// Report is what a takeover would do.
type Report struct {
	Hosts    int      `json:"hosts"`
	Switches int      `json:"switches"`
	Managers []string `json:"managers"`
	Kept     []string `json:"kept"` // settings that would be taken from the fabric
	Breaks   Items    `json:"breaks"`
	Changes  Items    `json:"changes"`
	Unknown  Items    `json:"unknown"` // what could not be found out
}

// Topic sorts the items of a report.
type Topic string

// The topics.
const (
	Reach      Topic = "reach"
	SMKey      Topic = "sm_key"
	MKey       Topic = "m_key"
	Routers    Topic = "routers"
	Virtual    Topic = "virtual_ports"
	Adaptive   Topic = "adaptive_routing"
	LIDs       Topic = "lids"
	Routes     Topic = "routes"
	Partitions Topic = "partitions"
	MTU        Topic = "mtu"
	VLs        Topic = "lanes"
	QoS        Topic = "qos"
	Multicast  Topic = "multicast"
	Services   Topic = "services"
)

// Item is one fact, and where it holds.
type Item struct {
	Topic  Topic    `json:"topic"`
	What   string   `json:"what"`
	Places []string `json:"places,omitempty"`
}

// Items keeps each fact once.
type Items []Item

// Add records a fact, or more places for one.
func (items *Items) Add(topic Topic, what string, places ...string) {
	at := slices.IndexFunc(*items, func(item Item) bool { return item.Topic == topic && item.What == what })
	if at < 0 {
		at, *items = len(*items), append(*items, Item{Topic: topic, What: what})
	}
	(*items)[at].Places = append((*items)[at].Places, places...)
}

// Has says whether any fact is of a topic.
func (items Items) Has(topic Topic) bool {
	return slices.ContainsFunc(items, func(item Item) bool { return item.Topic == topic })
}

// New returns a report that holds only what no reading can tell.
func New() *Report {
	return &Report{Managers: []string{}, Kept: []string{}, Breaks: Items{}, Changes: Items{}, Unknown: Items{
		{Topic: VLs, What: "whether applications rely on the other manager's QoS policy, " +
			"or on the SLs that it gave to paths"},
		{Topic: Multicast, What: "the MTU, rate and Q_Key of the groups in use: " +
			"compare `saquery -g` with the partitions"},
		{Topic: Services, What: "whether SHARP, congestion control, alias GUIDs, " +
			"service records or the SA_Key are in use"},
		{Topic: Reach, What: "devices and managers that are switched off, and virtual ports that are yet to be made"},
	}}
}
