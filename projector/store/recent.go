package store

import (
	"slices"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// recentStates keeps the past state that was read last, for someone who steps through time. The fold only goes
// forward, so a step back also leaves forks on its way, from which the next ones start.
type recentStates struct {
	mu     sync.Mutex
	state  *projector.State
	own    projector.OwnLFTs  // nil while it shares none
	forks  []*projector.State // oldest first; they never change
	expiry *time.Timer
}

const (
	keptFor = time.Minute
	// Within this many events, folding on is cheaper than a checkpoint.
	near = 256
)

// forkDistances are how many events before its target a step back leaves a fork, if it comes from twice as far.
var forkDistances = []events.Seq{512, 96, 16}

func (r *recentStates) read(s *store, seq events.Seq, read func(*projector.State)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.expiry == nil {
		r.expiry = time.AfterFunc(keptFor, r.forget)
	}
	defer r.expiry.Reset(keptFor)
	back := r.state != nil && seq < r.state.Seq
	if err := r.startFor(s, seq); err != nil {
		return err
	}
	if back && len(r.forks) == 0 { // the checkpoint costs many forks to restore
		r.forks = []*projector.State{r.own.Fork(r.state)}
	}
	for _, distance := range forkDistances {
		if back && seq-r.state.Seq > 2*distance {
			if err := r.foldTo(s, seq-distance); err != nil {
				return err
			}
			older := slices.Delete(r.forks, 1, max(1, len(r.forks)+1-len(forkDistances)))
			r.forks = append(older, r.own.Fork(r.state))
		}
	}
	if err := r.foldTo(s, seq); err != nil {
		return err
	}
	read(r.state)
	return nil
}

// startFor takes the state from which an event is reached the soonest.
func (r *recentStates) startFor(s *store, seq events.Seq) (err error) {
	r.forks = slices.DeleteFunc(r.forks, func(fork *projector.State) bool { return fork.Seq > seq })
	start := r.state
	if start == nil || start.Seq > seq {
		start, r.state = nil, nil
		if len(r.forks) > 0 {
			start = r.forks[len(r.forks)-1]
		}
	}
	if start != nil && seq-start.Seq > near {
		for checkpoint := range s.backward([]byte{byte(checkpointKey)}, uint64(seq), &err) {
			if events.Seq(checkpoint) > start.Seq+near {
				start = nil
			}
			break
		}
	}
	switch {
	case err != nil:
	case start == nil:
		r.state, r.own, r.forks = nil, nil, nil // first, so that they can be collected
		start, err = s.checkpoint(seq)
		if err == nil {
			r.state = start
		}
	case start != r.state:
		r.state = r.own.Fork(start)
	}
	return err
}

func (r *recentStates) foldTo(s *store, seq events.Seq) error {
	for event, err := range s.events(r.state.Seq, seq) {
		if err != nil {
			return err
		}
		if r.own != nil {
			r.own.Prepare(r.state, event)
		}
		r.state.Apply(event)
	}
	return nil
}

func (r *recentStates) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state, r.own, r.forks = nil, nil, nil
	if r.expiry != nil {
		r.expiry.Stop()
	}
}
