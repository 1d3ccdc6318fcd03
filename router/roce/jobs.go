package roce

import (
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce/internal/paths"
)

// jobs has the flows that were registered, which may move.
type jobs struct {
	network   *paths.Network
	byName    map[events.Name]*job
	unsettled bool // a flow needs steering, though the log does not call for it
}

type job struct {
	asked events.Seq
	flows []registered
	free  map[events.Pair][]*registered // that no connection has taken over, the first last; nil until one asks
	ended bool
}

type registered struct {
	paths.Flow
	logged *ethernet.Flow
	job    *job
	taker  *connection

	held      events.Course    // of the port in its host's file
	unplanned events.Unplanned // why its latest search failed
}

func (r *registered) ref() events.JobFlow {
	return events.JobFlow{Asked: r.job.asked, Flow: r.logged.Flow}
}

func (r *registered) portByMix() events.UDPPort {
	return portByMix(r.Pair, uint32(r.job.asked), uint32(r.logged.Flow))
}

func newJobs(network *paths.Network) *jobs {
	return &jobs{network: network, byName: map[events.Name]*job{}}
}

// follow takes up the jobs that have begun and ended, and says whether any has begun.
func (j *jobs) follow(state *ethernet.State) (begun bool) {
	for name, old := range j.byName {
		if now := state.Jobs[name]; now == nil || now.Asked != old.asked {
			for i := range old.flows {
				j.network.Leave(&old.flows[i].Flow)
			}
			old.ended = true
			delete(j.byName, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(state.Jobs)) {
		if logged := state.Jobs[name]; j.byName[name] == nil && len(logged.Flows) > 0 {
			j.begin(name, logged)
			begun = true
		}
	}
	return begun
}

func (j *jobs) begin(name events.Name, logged *ethernet.Job) {
	added := &job{asked: logged.Asked, flows: make([]registered, len(logged.Flows))}
	for i := range added.flows {
		r, flow := &added.flows[i], &logged.Flows[i]
		r.Pair, r.logged, r.job = flow.Pair, flow, added
		j.network.Join(name, &r.Flow)
		j.network.Restore(&r.Flow, events.Course{Port: flow.Port, Path: flow.Path, Unknown: flow.Unplanned})
		j.unsettled = j.unsettled || flow.Uplink.Link != "" && flow.Path == "" // as in older logs
	}
	j.byName[name] = added
}

// all returns the flows by job, and then in the job's order.
func (j *jobs) all() (flows []*registered) {
	for _, name := range slices.Sorted(maps.Keys(j.byName)) {
		for i := range j.byName[name].flows {
			flows = append(flows, &j.byName[name].flows[i])
		}
	}
	return flows
}

// take gives a connection an unused flow of its job and pair, if there is one: best the one that has its port.
func (j *jobs) take(c *connection, port events.UDPPort) *registered {
	own := j.byName[c.job]
	if own == nil {
		return nil
	}
	if own.free == nil {
		own.free = map[events.Pair][]*registered{}
		for i := len(own.flows) - 1; i >= 0; i-- {
			own.free[own.flows[i].Pair] = append(own.free[own.flows[i].Pair], &own.flows[i])
		}
	}
	free := own.free[c.Pair]
	if len(free) == 0 {
		return nil
	}
	const mostCompared = 64
	at := len(free) - 1
	for i := at; i >= max(0, len(free)-mostCompared) && free[at].Course.Port != port; i-- {
		if free[i].Course.Port == port {
			at = i
		}
	}
	r := free[at]
	own.free[c.Pair] = slices.Delete(free, at, at+1)
	r.taker = c
	return r
}

// giveBack counts a flow again, since its connection has closed.
func (j *jobs) giveBack(r *registered) {
	if r.job.ended {
		return
	}
	r.taker, r.job.free[r.Pair] = nil, append(r.job.free[r.Pair], r)
	j.network.Restore(&r.Flow, r.Course)
	j.unsettled = j.unsettled || r.Course.Port == 0 || j.network.Stale(&r.Flow)
}
