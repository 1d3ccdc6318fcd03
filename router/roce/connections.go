package roce

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/internal/paths"
)

const longestUser = 256

// connections has those that are open, and what the log has yet to hear of them.
type connections struct {
	network *paths.Network
	jobs    *jobs
	byHost  map[events.Name]map[events.ConnectionID]*connection
	shares  shares
	backlog
}

// A connection is load on its planned course until its host tells which port it has.
type connection struct {
	paths.Flow
	key  events.ConnectionKey
	job  events.Name
	user string

	planned   events.Course
	unplanned events.Unplanned
	inUse     events.UDPPort
	takes     *registered
	waiting   []waiter // for its search

	logged, changed, closed bool
	loggedPort              events.UDPPort // inUse, as the log has it
}

// A waiter is one ask of a report.
type waiter struct {
	*answer
	index int
}

type answer struct {
	ports []events.UDPPort
	left  int
	send  func([]events.UDPPort)
}

func (a *answer) release() {
	a.left--
	if a.left == 0 {
		a.send(a.ports)
	}
}

func newConnections(network *paths.Network, jobs *jobs) *connections {
	return &connections{
		network: network, jobs: jobs, byHost: map[events.Name]map[events.ConnectionID]*connection{},
		shares: shares{byUser: map[string]*share{}}, backlog: backlog{spent: map[events.Name]int{}},
	}
}

// restore takes a connection from the log.
func (cs *connections) restore(flow *ethernet.Flow, course events.Course) {
	key := flow.Connection
	c := cs.add(key.Host, ethernet.Connection{ID: key.ID, Job: flow.Job, User: flow.User, Pair: flow.Pair})
	c.planned, c.unplanned = events.Course{Port: flow.Port, Path: flow.Path}, flow.Unplanned
	c.inUse, c.loggedPort, c.logged = flow.InUse.Port, flow.InUse.Port, true
	cs.network.Restore(&c.Flow, course)
	if cs.take(c, course.Port) != flow.Takes {
		cs.touch(c)
	}
}

// report takes what a host tells. It sends a port for each ask, once they have all been found.
func (cs *connections) report(host events.Name, r ethernet.HostReport, send func([]events.UDPPort)) {
	for _, id := range r.Closed {
		if c := cs.byHost[host][id]; c != nil {
			cs.close(c)
		}
	}
	if r.Whole {
		cs.closeOthers(host, slices.Concat(r.InUse, r.Asks))
	}
	for _, told := range r.InUse {
		cs.confirm(host, told)
	}
	a := &answer{make([]events.UDPPort, len(r.Asks)), 1, send}
	for i, told := range r.Asks {
		cs.ask(host, told, waiter{a, i})
	}
	a.release()
}

func (cs *connections) closeOthers(host events.Name, kept []ethernet.Connection) {
	others := maps.Clone(cs.byHost[host])
	for _, told := range kept {
		delete(others, told.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(others)) {
		cs.close(others[id])
	}
}

// find returns a connection, which it adds if need be, or nil if it is malformed or past a limit.
func (cs *connections) find(host events.Name, told ethernet.Connection) (c *connection, added bool) {
	c = cs.byHost[host][told.ID]
	if c != nil && c.job == told.Job && c.Pair == told.Pair {
		return c, false
	}
	if c != nil {
		cs.close(c)
	}
	room := cs.shares.allow(told.User, told.Job) && len(cs.byHost[host]) < ethernet.MostPerHost
	sound := told.From.IsValid() && told.To.IsValid() && told.From.Zone()+told.To.Zone() == "" &&
		len(told.User) <= longestUser && told.Job.Validate() == nil
	if !room || !sound {
		return nil, false
	}
	return cs.add(host, told), true
}

func (cs *connections) add(host events.Name, told ethernet.Connection) *connection {
	c := &connection{key: events.ConnectionKey{Host: host, ID: told.ID}, job: told.Job, user: told.User}
	c.Pair = told.Pair
	cs.network.Join(c.job, &c.Flow)
	if cs.byHost[host] == nil {
		cs.byHost[host] = map[events.ConnectionID]*connection{}
	}
	cs.byHost[host][told.ID] = c
	cs.shares.count(c.user, c.job, +1)
	return c
}

func (cs *connections) ask(host events.Name, told ethernet.Connection, w waiter) {
	c, added := cs.find(host, told)
	switch {
	case c == nil:
	case added:
		w.left++
		c.waiting = []waiter{w}
		cs.plan(c)
	case c.waiting != nil:
		w.left++
		c.waiting = append(c.waiting, w)
	default:
		w.ports[w.index] = c.planned.Port
	}
}

func (cs *connections) plan(c *connection) {
	c.takes = cs.jobs.take(c, 0)
	if r := c.takes; r != nil && r.Uplink() != paths.NoLink && !r.Busy() && !cs.network.Stale(&r.Flow) {
		cs.network.Inherit(&c.Flow, &r.Flow)
		cs.offer(c, c.Course)
		return
	} else if r != nil {
		cs.network.Lift(&r.Flow)
	}
	wish := paths.Wish{Uplink: paths.NoLink, From: portByMix(c.Pair, uint32(c.key.ID), 0), Urgent: true}
	cs.network.Search(&c.Flow, wish, func(found events.Course) { cs.offer(c, found) })
}

func (cs *connections) offer(c *connection, found events.Course) {
	c.planned, c.unplanned = events.Course{Port: found.Port, Path: found.Path}, found.Unknown
	c.answer()
	cs.touch(c)
	cs.measureIfStale(c)
}

func (c *connection) answer() {
	for _, w := range c.waiting {
		w.ports[w.index] = c.planned.Port
		w.release()
	}
	c.waiting = nil
}

func (cs *connections) confirm(host events.Name, told ethernet.Connection) {
	c, added := cs.find(host, told)
	if c == nil || !added && (told.Port == c.inUse || told.Port == 0) {
		return
	}
	if added {
		cs.take(c, told.Port)
	}
	if added || c.waiting != nil {
		cs.network.Lift(&c.Flow)
		c.answer()
		if span, _ := cs.network.Span(&c.Flow); span != nil {
			c.unplanned = events.Unasked
		}
	}
	c.inUse = told.Port
	cs.touch(c)
	if c.inUse != c.Course.Port || c.Busy() {
		cs.measure(c, true)
	}
}

// take has a connection with a port of its own count in place of a registered flow, and returns which.
func (cs *connections) take(c *connection, port events.UDPPort) events.JobFlow {
	c.takes = cs.jobs.take(c, port)
	if c.takes == nil {
		return events.JobFlow{}
	}
	cs.network.Lift(&c.takes.Flow)
	return c.takes.ref()
}

// takeOver is for the connections of a job that was registered after they were made.
func (cs *connections) takeOver() {
	for _, c := range cs.all() {
		if (c.takes == nil || c.takes.job.ended) && cs.take(c, c.Course.Port) != (events.JobFlow{}) {
			cs.touch(c)
		}
	}
}

// all returns the connections, by host and ID.
func (cs *connections) all() []*connection {
	all := make([]*connection, 0, cs.shares.all.connections)
	for _, host := range slices.Sorted(maps.Keys(cs.byHost)) {
		for _, id := range slices.Sorted(maps.Keys(cs.byHost[host])) {
			all = append(all, cs.byHost[host][id])
		}
	}
	return all
}

func (cs *connections) measureStale() {
	for _, c := range cs.all() {
		cs.measureIfStale(c)
	}
}

// measureIfStale leaves a busy connection alone, since its task ends with this check.
func (cs *connections) measureIfStale(c *connection) {
	if !c.Busy() && c.Course.Port != 0 && cs.network.Stale(&c.Flow) {
		cs.measure(c, false)
	}
}

func (cs *connections) measure(c *connection, urgent bool) {
	before, port := c.Course, c.inUse
	if port == 0 {
		port = c.planned.Port
	}
	cs.network.Measure(&c.Flow, port, urgent, func() {
		if c.Course != before {
			cs.touch(c)
		}
		cs.measureIfStale(c)
	})
}

func (cs *connections) close(c *connection) {
	cs.network.Leave(&c.Flow)
	c.answer()
	if c.takes != nil {
		cs.jobs.giveBack(c.takes)
	}
	delete(cs.byHost[c.key.Host], c.key.ID)
	if len(cs.byHost[c.key.Host]) == 0 {
		delete(cs.byHost, c.key.Host)
	}
	c.closed = true
	cs.shares.count(c.user, c.job, -1)
	if c.logged {
		cs.closed = append(cs.closed, c.key)
	}
}

func (c *connection) record() events.OpenConnection {
	record := events.OpenConnection{
		ConnectionKey: c.key, Job: c.job, User: c.user, Pair: c.Pair, Planned: c.planned, Unplanned: c.unplanned,
	}
	if c.inUse != 0 {
		record.InUse = c.Course
	}
	if record.InUse == c.planned {
		record.InUse.Path = ""
	}
	if c.takes != nil && !c.takes.job.ended {
		record.Takes = c.takes.ref()
	}
	return record
}
