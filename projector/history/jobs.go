package history

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A JobRun says when a job had flows.
type JobRun struct {
	First events.Seq // at which it first had any; 0 if that is not known
	Last  events.Seq // at which its last flow was gone; 0 while it has any
	Ended time.Time

	// Fullest is the latest moment, near its end, at which it had the most flows. A job's hosts do not end together.
	// It is 0 for the present.
	Fullest events.Seq
}

// JobSize counts a job's registered flows and its connections.
func JobSize(s *ethernet.State, name events.Name) int {
	if job := s.Jobs[name]; job != nil {
		return len(job.Flows) + len(job.Connections)
	}
	return 0
}

// JobSizes returns the present JobSize of each job that the next event may change.
func JobSizes(s *ethernet.State, event events.Event) map[events.Name]int {
	switch body := event.Body.(type) {
	case *events.Connections:
		return jobsOf(s, body)
	case *events.Job:
		return map[events.Name]int{body.Name: JobSize(s, body.Name)}
	case *events.Ethernet:
		sizes := map[events.Name]int{}
		for _, host := range body.Gone {
			for _, job := range s.Open[host] {
				sizes[job] = JobSize(s, job)
			}
		}
		return sizes
	}
	return nil
}

func jobsOf(s *ethernet.State, batch *events.Connections) map[events.Name]int {
	sizes := map[events.Name]int{}
	add := func(key events.ConnectionKey) {
		if flow := s.Connection(key); flow != nil {
			sizes[flow.Job] = JobSize(s, flow.Job)
		}
	}
	for _, key := range batch.Closed {
		add(key)
	}
	for _, news := range batch.Open {
		add(news.ConnectionKey)
		sizes[news.Job] = JobSize(s, news.Job)
	}
	return sizes
}
