package whatif

import (
	"cmp"
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/verify"
	"github.com/fabricctl/fabricctl/router"
)

// Preview is what the router would do about an event, measured as an incident is.
type Preview struct {
	history.Impact
	LoadBefore int      `json:"max_load_before"` // pairs of hosts on the busiest channel, when all talk to all
	LoadAfter  int      `json:"max_load_after"`
	Waves      int      `json:"waves"`
	Notes      []string `json:"notes,omitempty"`
}

// PreviewOf rehearses an event. It uses up the state.
func PreviewOf(state *projector.State, body events.Body) (Preview, error) {
	return PreviewFor(nil, state, body, func() error { return nil })
}

// PreviewFor is PreviewOf, but counts only the pairs in focus. It calls pause between its steps, and gives up if
// that fails.
func PreviewFor(focus *history.Focus, state *projector.State, body events.Body, pause func() error) (Preview, error) {
	if state.Config.Observe && state.Master != 0 {
		return Preview{}, errors.New("there are no routes of ours: this manager only observes")
	}
	if state.LastObservation() == 0 || state.Master != 0 {
		return Preview{}, errors.New("there are no routes of ours yet: the manager waits for " + state.Status().Waiting)
	}
	before, rehearsal := maxLoad(state), RehearseFrom(state)
	frames := []history.Frame{history.Frame{}.Next(state)}
	snap := func() { frames = append(frames, frames[len(frames)-1].Next(state)) }
	stopped := pause()
	if stopped != nil {
		return Preview{}, stopped
	}
	rehearsal.OnPhase = func(router.Phase) { stopped = cmp.Or(stopped, pause()) }
	rehearsal.OnWave = func(*events.Plan, events.Wave) {
		stopped = cmp.Or(stopped, pause())
		if stopped == nil {
			snap()
		}
	}
	rehearsal.Feed(body)
	snap()
	plan, err := rehearsal.Settle()
	if stopped != nil {
		return Preview{}, stopped
	}
	return Preview{history.Measure(frames, focus), before, maxLoad(state), len(plan.Waves), plan.Notes}, err
}

func maxLoad(state *projector.State) int {
	graph := fabric.NewGraph(state.LastKnown(), fabric.HeldLID)
	return verify.MaxLoad(graph, graph.Routes(state.LFTs))
}
