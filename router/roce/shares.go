package roce

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// shares divides the fabric's connections and job names among users. A user gets another of either only while they
// have fewer than are free, so that one leaves half to the others.
type shares struct {
	all    share
	byUser map[string]*share
}

type share struct {
	connections int
	jobs        map[events.Name]int // the connections of each
}

func (s *shares) allow(user string, job events.Name) bool {
	var own share
	if known := s.byUser[user]; known != nil {
		own = *known
	}
	hasName := own.jobs[job] > 0 || len(own.jobs) < ethernet.MostJobs-len(s.all.jobs)
	return hasName && own.connections < ethernet.MostConnections-s.all.connections
}

func (s *shares) count(user string, job events.Name, by int) {
	if s.byUser[user] == nil {
		s.byUser[user] = &share{}
	}
	s.all.count(job, by)
	s.byUser[user].count(job, by)
	if s.byUser[user].connections == 0 {
		delete(s.byUser, user)
	}
}

func (s *share) count(job events.Name, by int) {
	if s.jobs == nil {
		s.jobs = map[events.Name]int{}
	}
	s.connections += by
	s.jobs[job] += by
	if s.jobs[job] == 0 {
		delete(s.jobs, job)
	}
}
