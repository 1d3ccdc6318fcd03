package schedule

import (
	"errors"
	"fmt"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/qos"
	"github.com/fabricctl/fabricctl/projector/verify"
)

// ErrUnsafeOrder marks a fault of the waves, which another schedule to the same LFTs may not have.
var ErrUnsafeOrder = errors.New("no order of waves is safe")

// HostTraffic makes a gate follow what hosts really send, on one VL, and not every entry.
var HostTraffic = fabric.SLs{}

// Proof is the verifier's consent to a schedule.
type Proof struct {
	Gate *verify.Gate // knows the LFTs that the schedule leaves

	// PauseMulticast says that the proof holds only without the multicast trees. Unicast never gives way to those.
	PauseMulticast bool
}

// Keep returns the schedule that writes nothing, and whether the held LFTs are sound. Unlike new ones, they may
// lack paths to and from switches, as OpenSM's often do.
func Keep(g *fabric.Graph, held fabric.Routes) (Schedule, bool) {
	report := verify.Check(g, held, nil)
	return Schedule{verified: report.Sound()}, report.Sound()
}

// Prove checks that every wave is safe beside the multicast trees that the switches hold, and that the last leaves
// complete LFTs. A gate from an earlier proof saves reading the held LFTs again; it may be nil.
//
// The gate has no copy of the LFTs. It writes in the state's own, which are restored before Prove returns.
func (s Schedule) Prove(state *projector.State, live *fabric.Graph, gate *verify.Gate) (Proof, error) {
	pass := func(gate *verify.Gate) error {
		defer undoOf(s.Waves, gate.Held()).write(gate.Held())
		return s.pass(gate, state.VLs)
	}
	switch {
	case s.verified && len(state.Multicast.Trees) == 0:
		return Proof{}, nil
	case s.verified:
		// If entries for LIDs that have left make a loop, the trees cannot be judged, and so are paused.
		proof, err := proveWithTrees(state, live, nil, HostTraffic, (*verify.Gate).Safe)
		return Proof{PauseMulticast: proof.PauseMulticast || err != nil}, nil
	case s.SLs != nil:
		return proveWithTrees(state, live, gate, s.SLs.Before, pass)
	}
	return proveWithTrees(state, live, gate, nil, pass)
}

// NewGate returns a gate with the LFTs and SL2VL maps that the devices hold.
func NewGate(state *projector.State, live *fabric.Graph, sls fabric.SLs) *verify.Gate {
	gate := verify.NewGate(live, live.SharedRoutes(state.LFTs), sls)
	setSL2VLs(gate, state, sls)
	return gate
}

func setSL2VLs(gate *verify.Gate, state *projector.State, sls fabric.SLs) {
	// LFTs and MFTs with no loop on one VL have none under any maps, so only a proof by SL needs those.
	if len(sls)+len(state.SLs) > 0 || state.Multicast.SL != 0 {
		gate.SetSL2VLs(qos.PossibleSL2VLs(state)...)
	} else {
		gate.SetSL2VLs()
	}
}

func proveWithTrees(
	state *projector.State, live *fabric.Graph, gate *verify.Gate, sls fabric.SLs, check func(*verify.Gate) error,
) (Proof, error) {
	if gate == nil || !gate.HasSLs(sls) {
		gate = NewGate(state, live, sls)
	} else {
		setSL2VLs(gate, state, sls)
	}
	gate.SetMFTs(live, state.Multicast.Trees, state.Multicast.SL)
	err := check(gate)
	if err == nil || !gate.HasMulticast() {
		return Proof{Gate: gate}, err
	}
	gate = NewGate(state, live, sls)
	return Proof{Gate: gate, PauseMulticast: true}, check(gate)
}

func (s Schedule) pass(gate *verify.Gate, held projector.HeldVLs) error {
	rest := s.Waves
	if s.SLs != nil {
		if err := passWaves(gate, rest[:s.SLs.At]); err != nil {
			return err
		}
		if len(s.SLs.VLs) > 0 {
			if err := gate.ChangeSL2VLs(held.SL2VLs(s.SLs.VLs...), s.SLs.Idle...); err != nil {
				return fmt.Errorf("%w: %w", ErrUnsafeOrder, err)
			}
		}
		if err := gate.ChangeSLs(s.SLs.After); err != nil {
			return err
		}
		rest = rest[s.SLs.At:]
	}
	if err := passWaves(gate, rest); err != nil {
		return err
	}
	return gate.Complete()
}

func passWaves(gate *verify.Gate, waves []fabric.Wave) error {
	for _, wave := range waves {
		if err := gate.Wave(wave); err != nil {
			return fmt.Errorf("%w: %w", ErrUnsafeOrder, err)
		}
	}
	return nil
}
