package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
)

var (
	// Faults lists what is wrong, the worst first.
	Faults = query("faults", listFaults)
	// Accept takes a fault off that list, for as long as it stays the same.
	Accept = command("accept", accept)
	// Unaccept puts it back.
	Unaccept = command("unaccept", unaccept)
)

// FaultsRequest picks the open faults of a moment, or the accepted ones.
type FaultsRequest struct {
	At       projector.When `json:"at,omitzero"`
	Accepted bool           `json:"accepted,omitzero"`
	All      bool           `json:"all,omitzero"` // both

	Plan *[]events.PlannedCable `json:"plan,omitzero"` // a cabling plan in the place of the log's
}

func listFaults(ctx context.Context, s *Service, r FaultsRequest) ([]faults.Fault, error) {
	found, err := faultsAt(ctx, s, r)
	unwanted := func(f faults.Fault) bool { return !r.All && (f.Accepted != nil) != r.Accepted }
	return slices.DeleteFunc(found, unwanted), err
}

func faultsAt(ctx context.Context, s *Service, r FaultsRequest) (found []faults.Fault, err error) {
	at := r.At
	find := func(state *projector.State, now time.Time) []faults.Fault {
		live := faults.Live(state, now)
		if r.Plan != nil {
			live.Plan = *r.Plan
		}
		return faults.Find(live)
	}
	if s.Manager != nil && at == (projector.When{}) {
		if err := s.yield(ctx); err != nil {
			return nil, err
		}
		err = s.Manager.Projection.View(ctx, func(state *projector.State) {
			found = find(state, time.Now())
		})
		return found, err
	}
	state, err := s.Projection.At(ctx, at)
	if err != nil {
		return nil, err
	}
	if !isRead(state) && at != (projector.When{}) {
		return nil, Unread(ctx, s.Log)
	}
	now := state.Time // nobody watched the cables after a log's end
	if s.Manager != nil && !at.Time.IsZero() {
		now = slices.MinFunc([]time.Time{at.Time, time.Now()}, time.Time.Compare)
	}
	return find(state, now), nil
}

// AcceptRequest names a fault by its ID, or by a place that has only one.
type AcceptRequest struct {
	Fault string `json:"fault"`
	User  string `json:"user,omitzero"`
	Why   string `json:"why,omitzero"`
}

// AcceptResult is the answer of Accept and of Unaccept.
type AcceptResult struct {
	Fault     faults.Fault `json:"fault"` // as it was
	Asked     events.Seq   `json:"asked"`
	Forgotten int          `json:"nodes_forgotten,omitzero"`
}

func accept(ctx context.Context, s *Service, r AcceptRequest) (AcceptResult, error) {
	if strings.TrimSpace(r.Why) == "" {
		return AcceptResult{}, errors.New("give the reason with --why")
	}
	return changeAcceptance(ctx, s, r, false)
}

func unaccept(ctx context.Context, s *Service, r AcceptRequest) (AcceptResult, error) {
	return changeAcceptance(ctx, s, r, true)
}

func changeAcceptance(ctx context.Context, s *Service, r AcceptRequest, undo bool) (result AcceptResult, err error) {
	fault, err := pickFault(ctx, s, r.Fault, undo)
	if err != nil {
		return result, err
	}
	if fault.Summary == projector.OwnPortDown && !undo {
		return result, errors.New("accepting that would forget the whole fabric: mend the manager's cable")
	}
	result = AcceptResult{Fault: fault}
	if !undo {
		result.Forgotten = len(fault.Forget)
	}
	result.Asked, err = s.Manager.Append(ctx, fault.Acceptance(r.User, r.Why, undo))
	if err != nil || result.Forgotten == 0 {
		return result, err
	}
	// The bridge forgets nodes at its next reading, or later if it is away.
	const longestWait = 5 * time.Second
	briefly, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	_, _ = s.Manager.settle(briefly, func(state *projector.State) bool {
		return state.Seq >= result.Asked && len(state.Accepted.Forget) == 0
	})
	return result, nil
}

func pickFault(ctx context.Context, s *Service, name string, accepted bool) (faults.Fault, error) {
	found, err := listFaults(ctx, s, FaultsRequest{Accepted: accepted})
	if err != nil {
		return faults.Fault{}, err
	}
	byID := func(f faults.Fault) bool { return strings.EqualFold(f.ID, strings.TrimSpace(name)) }
	if at := slices.IndexFunc(found, byID); at >= 0 {
		return found[at], nil
	}
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return faults.Fault{}, err
	}
	places, _ := known.PortIDs(name) // what names no place has no fault
	found = slices.DeleteFunc(found, func(f faults.Fault) bool { return !f.IsAt(places) && !f.IsAtDevice(name) })
	switch {
	case len(found) == 0 && accepted:
		return faults.Fault{}, fmt.Errorf("%q names no accepted fault: `fabricctl faults --accepted` lists them", name)
	case len(found) == 0:
		return faults.Fault{}, fmt.Errorf("%q names no open fault: `fabricctl faults` lists them", name)
	case len(found) > 1:
		var lines strings.Builder
		for _, fault := range found {
			fmt.Fprintf(&lines, "\n  %s  %s", fault.ID, fault.Summary)
		}
		return faults.Fault{}, fmt.Errorf("%s has %d faults; give one of these IDs:%s", name, len(found), &lines)
	}
	return found[0], nil
}

// A FaultCache spares those who ask often, such as status and metrics, from finding the same faults again. It is
// ready for use when it is zero.
type FaultCache struct {
	mu        sync.Mutex
	found     []faults.Fault
	seq       events.Seq
	foundAt   time.Time
	busySince time.Time // zero unless a repair is under way
}

// Of returns a live state's faults, which the caller must not change. For the first moments of a repair it returns
// those from before, and leaves the processors to the repair.
func (c *FaultCache) Of(state *projector.State, now time.Time) []faults.Fault {
	const freshFor, longestRepair = time.Second, 2 * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	if !state.AwaitsPlan() && !state.Plan.Live {
		c.busySince = time.Time{}
	} else if c.busySince.IsZero() {
		c.busySince = now
	}
	fresh := c.seq == state.Seq && now.Sub(c.foundAt) < freshFor
	if !fresh && now.Sub(c.busySince) >= longestRepair {
		c.found, c.seq, c.foundAt = faults.Find(faults.Live(state, now)), state.Seq, now
	}
	return c.found
}
