package hosts

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// mostJobs keeps one host from using up the fabric's. Users name jobs freely, so each gets another only while they
// have fewer than are free.
const mostJobs = 256

type userJob struct {
	user string
	job  events.Name
}

// A session is what one bridge has told since its Hello.
type session struct {
	id        uint64
	number    uint64 // of the latest request that was taken
	addresses []netip.Addr
	open      map[events.ConnectionID]userJob
	jobs      map[userJob]int // their connections
	users     map[string]int  // their jobs
	gathering bool            // its whole set is still arriving
	gathered  []ethernet.Connection
}

// hasPassed says whether a later request was taken. A link that the bridge has given up may still deliver its last.
func (s *session) hasPassed(r bridge.HostRequest) bool {
	return s != nil && s.id == r.Session && r.Number <= s.number
}

// expects says whether a request is the very next, and so a change to the set that the session has.
func (s *session) expects(r bridge.HostRequest) bool {
	return s != nil && s.id == r.Session && r.Number == s.number+1
}

func verdict(v bridge.Verdict, why error) bridge.HostAnswer {
	return bridge.HostAnswer{Verdict: v, Why: why.Error()}
}

// take does what a request says.
func (s *service) take(ctx context.Context, h *host, r bridge.HostRequest, bridgeKey bool) (answer bridge.HostAnswer) {
	switch {
	case r.Session == h.former:
		return bridge.HostAnswer{Verdict: bridge.Replaced}
	case r.Hello != nil:
		answer = s.greet(ctx, h, r, bridgeKey)
	case !h.session.expects(r) || h.stale.Load():
		answer.Verdict = bridge.Unknown
	}
	if answer.Verdict != bridge.Taken {
		return answer
	}
	h.session.number = r.Number
	report, asked, leftOut := h.session.check(r)
	answer.Ports = make([]events.UDPPort, len(r.Asks))
	if leftOut != nil {
		answer.Why = cmp.Or(answer.Why, leftOut.Error())
	}
	if !report.Whole && len(report.Asks)+len(report.InUse)+len(report.Closed) == 0 {
		return answer
	}
	ports, err := s.Report(ctx, h.name, report)
	if err != nil {
		h.stale.Store(true)
		return verdict(bridge.Failed, err)
	}
	for i, port := range ports {
		answer.Ports[asked[i]] = port
	}
	return answer
}

// greet begins a session once the log has the host's addresses.
func (s *service) greet(ctx context.Context, h *host, r bridge.HostRequest, bridgeKey bool) bridge.HostAnswer {
	admitted, err := s.registry.admit(ctx, h.name, *r.Hello, bridgeKey)
	switch {
	case err != nil:
		return verdict(bridge.Failed, err)
	case admitted.refusal != nil:
		return verdict(bridge.Refused, admitted.refusal)
	case admitted.logged:
		h.budget.ReserveN(time.Now(), helloCharge)
	}
	if h.session != nil && h.session.id != r.Session {
		h.former = h.session.id
		s.send(h.name, bridge.HostAnswer{Session: h.former, Verdict: bridge.Replaced})
	}
	h.session = &session{id: r.Session, addresses: admitted.addresses, gathering: true}
	h.session.open, h.session.jobs = map[events.ConnectionID]userJob{}, map[userJob]int{}
	h.session.users = map[string]int{}
	h.stale.Store(false)
	h.file.Store(nil)
	if r.Hello.File {
		s.files.add(ctx, h)
	}
	return bridge.HostAnswer{Addresses: admitted.addresses, Why: admitted.warning}
}

// check returns what the router is to hear of a request now, the place in the request of each of its asks, and why
// anything was left out. One user's bad connection must not cost the others theirs.
func (s *session) check(r bridge.HostRequest) (report ethernet.HostReport, asked []int, leftOut error) {
	admit := func(c ethernet.Connection) bool {
		err := s.admit(c)
		leftOut = cmp.Or(leftOut, err)
		return err == nil
	}
	if s.gathering {
		s.gathering = r.More
		for _, c := range r.InUse {
			if _, twice := s.open[c.ID]; !twice && admit(c) {
				s.gathered = append(s.gathered, c)
			}
		}
		if !r.More {
			report.Whole, report.InUse, s.gathered = true, s.gathered, nil
		}
		return report, nil, leftOut
	}
	for _, id := range r.Closed {
		if s.close(id) {
			report.Closed = append(report.Closed, id)
		}
	}
	report.InUse = slices.DeleteFunc(r.InUse, func(c ethernet.Connection) bool { return !admit(c) })
	report.Asks, asked = r.Asks[:0], make([]int, 0, len(r.Asks))
	for i, c := range r.Asks {
		if admit(c) {
			report.Asks, asked = append(report.Asks, c), append(asked, i)
		}
	}
	return report, asked, leftOut
}

func (s *session) close(id events.ConnectionID) (wasOpen bool) {
	job, wasOpen := s.open[id]
	if !wasOpen {
		return false
	}
	delete(s.open, id)
	if release(s.jobs, job) {
		release(s.users, job.user)
	}
	return true
}

// release takes one from a count, and says whether that was the last.
func release[Key comparable](counts map[Key]int, key Key) bool {
	counts[key]--
	if counts[key] > 0 {
		return false
	}
	delete(counts, key)
	return true
}

func (s *session) admit(c ethernet.Connection) error {
	if err := bridge.CheckConnection(c); err != nil {
		return err
	}
	if !slices.Contains(s.addresses, c.From) {
		return fmt.Errorf("a connection is from %v, which is not one of this host's addresses", c.From)
	}
	if _, open := s.open[c.ID]; !open && len(s.open) >= bridge.MostConnections {
		return fmt.Errorf("a host may have %d connections", bridge.MostConnections)
	}
	job := userJob{c.User, c.Job}
	if s.jobs[job] == 0 && s.users[c.User] >= mostJobs-len(s.jobs) {
		return fmt.Errorf("user %q has their share of the %d jobs that a host may have", c.User, mostJobs)
	}
	s.close(c.ID)
	if s.jobs[job] == 0 {
		s.users[c.User]++
	}
	s.open[c.ID] = job
	s.jobs[job]++
	return nil
}
