package store

import (
	"encoding/binary"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
)

// A job is forgotten by the state when it ends, so the index has the events at which it began or lost flows.
type jobChange struct {
	Before, After uint32 // its flows
	Time          int64
}

func jobStem(job events.Name) []byte { return append(append([]byte{byte(jobKey)}, job...), 0) }

// addJobs takes the sizes that jobs had before an event, which was just folded.
func (u *unindexed) addJobs(event events.Event, sizes map[events.Name]int) {
	for job, before := range sizes {
		after := history.JobSize(u.state.Ethernet, job)
		if after < before || before == 0 && after > 0 {
			change := jobChange{uint32(before), uint32(after), event.When().UnixNano()}
			value, err := binary.Append(nil, binary.BigEndian, change)
			u.entries = append(u.entries, entry{extend(jobStem(job), event.Seq), value, err})
		}
	}
}

// One dead host can leave the others waiting for ten minutes.
const jobEndsWithin = 15 * time.Minute

// readJobRun reads a job's changes up to an event, after which it was running or not.
func readJobRun(s *store, job events.Name, seq events.Seq, running bool) (run history.JobRun, found bool, err error) {
	found = running
	run.Fullest = seq
	ending, most := !found, uint32(0)
	for seq, value := range s.backward(jobStem(job), uint64(seq), &err) {
		var change jobChange
		if _, err := binary.Decode(value, binary.BigEndian, &change); err != nil {
			return run, false, err
		}
		when := time.Unix(0, change.Time)
		if !found {
			run.Last, run.Ended, found = events.Seq(seq), when, true
		}
		ending = ending && change.Before > 0 && run.Ended.Sub(when) <= jobEndsWithin
		if ending && change.Before > most {
			run.Fullest, most = events.Seq(seq-1), change.Before
		}
		run.First = 0
		if change.Before == 0 {
			run.First = events.Seq(seq)
		}
	}
	return run, found, err
}
