package ethernet

import "github.com/fabricctl/fabricctl/events"

// The limits of a fabric.
const (
	MostFlows       = 250_000   // that are registered, of all jobs together
	MostConnections = 1_000_000 // that are open
	MostPerHost     = 65_536    // open connections, and items in each list of a HostReport
	MostJobs        = 10_000    // that are registered, and as many that have connections
)

// Connection is the sending direction of one queue pair, as its host tells of it.
type Connection struct {
	ID   events.ConnectionID `json:"id"` // unique on its host, also over restarts of the bridge
	Job  events.Name         `json:"job"`
	User string              `json:"user,omitzero"`
	events.Pair
	Port events.UDPPort `json:"port,omitzero"` // that it really has
}

// HostReport is what a host's bridge tells the router.
type HostReport struct {
	Whole  bool                  `json:"whole,omitzero"` // the host has no others than Asks and InUse
	Asks   []Connection          `json:"asks,omitempty"` // each wants a port
	InUse  []Connection          `json:"in_use,omitempty"`
	Closed []events.ConnectionID `json:"closed,omitempty"`
}

func foldConnections(s *State, news *events.Connections) {
	for _, key := range news.Closed {
		closeConnection(s, key)
	}
	for i := range news.Open {
		openConnection(s, &news.Open[i])
	}
}

func openConnection(s *State, c *events.OpenConnection) {
	flow := s.Connection(c.ConnectionKey)
	if flow == nil || flow.Job != c.Job || flow.Pair != c.Pair {
		closeConnection(s, c.ConnectionKey)
		flow = addConnection(s, c)
	} else {
		countConnection(s, flow, -1)
	}
	flow.User, flow.Takes = c.User, c.Takes
	flow.Choice = events.Choice{
		Job: c.Job, Flow: c.Takes.Flow, Port: c.Planned.Port, Path: c.Planned.Path, Unplanned: c.Unplanned,
		Uplink: c.Planned.Path.First(), InUse: c.InUse,
	}
	if c.InUse == (events.Course{Port: c.Planned.Port}) {
		flow.InUse = c.Planned
	}
	countConnection(s, flow, +1)
}

func addConnection(s *State, c *events.OpenConnection) *Flow {
	if s.Jobs[c.Job] == nil {
		s.Jobs[c.Job] = &Job{}
	}
	if s.Jobs[c.Job].Connections == nil {
		s.Jobs[c.Job].Connections = map[events.ConnectionKey]*Flow{}
	}
	if s.Open[c.Host] == nil {
		s.Open[c.Host] = map[events.ConnectionID]events.Name{}
	}
	flow := &Flow{Pair: c.Pair, Connection: c.ConnectionKey}
	s.Jobs[c.Job].Connections[c.ConnectionKey], s.Open[c.Host][c.ID] = flow, c.Job
	return flow
}

func closeConnection(s *State, key events.ConnectionKey) {
	flow := s.Connection(key)
	if flow == nil {
		return
	}
	flow.Closed = true
	countConnection(s, flow, -1)
	job := s.Jobs[flow.Job]
	delete(job.Connections, key)
	if job.empty() {
		delete(s.Jobs, flow.Job)
	}
	delete(s.Open[key.Host], key.ID)
	if len(s.Open[key.Host]) == 0 {
		delete(s.Open, key.Host)
	}
}

func countConnection(s *State, flow *Flow, by int) {
	job, takes := s.Jobs[flow.Job], flow.Takes
	if takes.Asked == job.Asked && takes.Flow >= 0 && takes.Flow < len(job.Flows) {
		job.Flows[takes.Flow].Takers += by
	}
	add(s.Unplanned, flow.Unplanned, by)
	s.OffPlan.count(flow, by)
	for link := range s.Course(flow).Path.Links() {
		add(s.Load, link, by)
	}
}

func add[Key comparable](counts map[Key]int, key Key, by int) {
	counts[key] += by
	if counts[key] == 0 {
		delete(counts, key)
	}
}

func (j *Job) empty() bool { return len(j.Flows)+len(j.Connections) == 0 }
