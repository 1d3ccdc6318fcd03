package roce

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Request asks for a job's flows. A host is a name or an address, and a list of them is written as for Slurm.
// Two named hosts get a flow on each rail that both have.
type Request struct {
	Job         events.Name `json:"job"`
	User        string      `json:"user,omitzero"`
	Ring        string      `json:"ring,omitzero"`       // each host sends to the next, and the last to the first
	AllToAll    string      `json:"all_to_all,omitzero"` // each sends to every other
	Flows       []HostPair  `json:"flows,omitempty"`
	Connections int         `json:"connections,omitzero"` // for each pair of hosts; 1 unless given
}

// HostPair is a sender and a receiver.
type HostPair struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Expand returns the event that registers the flows.
func (r Request) Expand(state *ethernet.State) (*events.Job, error) {
	if err := r.Job.Validate(); err != nil {
		return nil, err
	}
	if r.Connections < 0 {
		return nil, errors.New("the number of connections cannot be negative")
	}
	jobs, room := r.room(state)
	if jobs <= 0 {
		return nil, fmt.Errorf("there may be %d jobs: end one first", ethernet.MostJobs)
	}
	pairs, err := r.pairs(state)
	if err != nil {
		return nil, err
	}
	job, each := &events.Job{Name: r.Job, User: r.User}, cmp.Or(r.Connections, 1)
	for pair := range pairs {
		if each > room-len(job.Flows) {
			return nil, fmt.Errorf("all jobs together may have %d flows, which leaves %d for this one: "+
				"register only its large flows", ethernet.MostFlows, room)
		}
		job.Flows = append(job.Flows, slices.Repeat([]events.Pair{pair}, each)...)
	}
	if len(job.Flows) == 0 {
		return nil, errors.New("the job has no flows: give a ring, an all-to-all or single flows")
	}
	return job, nil
}

// room returns what the other registered jobs leave. Connections have limits of their own.
func (r Request) room(state *ethernet.State) (jobs, flows int) {
	jobs, flows = ethernet.MostJobs, ethernet.MostFlows
	for name, job := range state.Jobs {
		if name != r.Job && len(job.Flows) > 0 {
			jobs, flows = jobs-1, flows-len(job.Flows)
		}
	}
	return jobs, flows
}

func (r Request) pairs(state *ethernet.State) (iter.Seq[events.Pair], error) {
	ring, err := hostList(state, r.Ring)
	if err != nil {
		return nil, err
	}
	everyone, err := hostList(state, r.AllToAll)
	if err != nil {
		return nil, err
	}
	var listed []events.Pair
	for i, from := range ring {
		listed = slices.AppendSeq(listed, from.to(ring[(i+1)%len(ring)]))
	}
	for _, flow := range r.Flows {
		ends, err := addresses(state, flow.From, flow.To)
		if err != nil {
			return nil, err
		}
		listed = slices.AppendSeq(listed, ends[0].to(ends[1]))
	}
	// An all-to-all is not written out here, since it may be far too large.
	return func(yield func(events.Pair) bool) {
		for _, pair := range listed {
			if !yield(pair) {
				return
			}
		}
		for _, from := range everyone {
			for _, to := range everyone {
				for pair := range from.to(to) {
					if pair.From != pair.To && !yield(pair) {
						return
					}
				}
			}
		}
	}, nil
}

// rails is the addresses of one host.
type rails []netip.Addr

func (r rails) to(other rails) iter.Seq[events.Pair] {
	return func(yield func(events.Pair) bool) {
		for i := range min(len(r), len(other)) {
			if !yield(events.Pair{From: r[i], To: other[i]}) {
				return
			}
		}
	}
}

func hostList(state *ethernet.State, list string) ([]rails, error) {
	hosts, err := history.ExpandHosts(list)
	if err != nil {
		return nil, err
	}
	if len(hosts) == 1 {
		return nil, fmt.Errorf("%.70q is one host, and flows need two", list)
	}
	return addresses(state, hosts...)
}

func addresses(state *ethernet.State, hosts ...string) (list []rails, err error) {
	seen := map[netip.Addr]bool{}
	for _, host := range hosts {
		address, err := state.Address(host)
		if err != nil {
			return nil, err
		}
		own := rails{address}
		if named, known := state.Hosts[events.Name(strings.ToLower(host))]; known {
			own = named.Addresses()
		}
		if slices.ContainsFunc(own, func(address netip.Addr) bool { return seen[address] }) {
			return nil, fmt.Errorf("%s is given twice; for several flows between two hosts, ask for connections", host)
		}
		for _, address := range own {
			seen[address] = true
		}
		list = append(list, own)
	}
	return list, nil
}
