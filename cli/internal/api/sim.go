package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// These change the built-in fabric.
var (
	// SimCut cuts a cable, or all of a node's.
	SimCut = simCommand("sim.cut", simCut)
	// SimRestore plugs them back in.
	SimRestore = simCommand("sim.restore", simRestore)
	// SimFlap cuts and restores them again and again.
	SimFlap = simCommand("sim.flap", simFlap)
	// SimNarrow retrains links to another width.
	SimNarrow = simCommand("sim.narrow", simNarrow)
	// SimErrors makes ports count symbol errors.
	SimErrors = simCommand("sim.errors", simErrors)
	// SimStorm sends traps from a port.
	SimStorm = simCommand("sim.storm", simStorm)
	// SimHang makes a node stop answering SMPs, while its links stay up.
	SimHang = simCommand("sim.hang", simHang)
	// SimSlow makes a node answer them late.
	SimSlow = simCommand("sim.slow", simSlow)
	// SimMend ends both.
	SimMend = simCommand("sim.mend", simMend)
)

func simCommand[Request, Result any](
	name string, handle func(context.Context, *Manager, Request) (Result, error),
) Method[Request, Result] {
	return command(name, func(ctx context.Context, s *Service, r Request) (none Result, _ error) {
		if s.Manager.Sim == nil {
			return none, errors.New("this server manages a real fabric, which `sim` cannot change")
		}
		return handle(ctx, s.Manager, r)
	})
}

// CutRequest names a NODE or a NODE:PORT. With Wait the answer comes once the fabric is at rest.
type CutRequest struct {
	Place string `json:"place"`
	Wait  bool   `json:"wait,omitzero"`
}

// CutResult is the answer of SimCut, SimRestore and SimFlap.
type CutResult struct {
	Cut    bool              `json:"cut"`
	Cables []string          `json:"cables"` // that were not so already
	Status *projector.Status `json:"status,omitzero"`
	Waited float64           `json:"wait_s,omitzero"`
}

func simCut(ctx context.Context, m *Manager, r CutRequest) (CutResult, error) {
	return setCut(ctx, m, r, true)
}

func simRestore(ctx context.Context, m *Manager, r CutRequest) (CutResult, error) {
	return setCut(ctx, m, r, false)
}

func setCut(ctx context.Context, m *Manager, r CutRequest, cut bool) (CutResult, error) {
	result := CutResult{Cut: cut, Cables: []string{}}
	cables, err := m.Sim.Cables(r.Place)
	if err != nil {
		return result, err
	}
	began := time.Now()
	changed, err := m.Sim.SetCut(cables, cut)
	for _, cable := range changed {
		result.Cables = append(result.Cables, m.Sim.CableName(cable))
	}
	if err != nil || !r.Wait {
		return result, err
	}
	status, err := m.settle(ctx, func(state *projector.State) bool {
		return hasJust(state.Topology, m.Sim.SMPort.Reachable(cables))
	})
	result.Status, result.Waited = &status, time.Since(began).Seconds()
	return result, err
}

// hasJust says whether a topology has just those of some cables that it should.
func hasJust(topology *fabric.Topology, should map[fabric.Cable]bool) bool {
	for cable, wanted := range should {
		port := topology.Port(cable[0])
		present := port != nil && port.Peer == cable[1]
		if present != wanted {
			return false
		}
	}
	return true
}

// FlapRequest also says how often.
type FlapRequest struct {
	CutRequest
	Times uint8 `json:"times"`
}

// simFlap waits for each change but the last, so that the manager sees them all.
func simFlap(ctx context.Context, m *Manager, r FlapRequest) (CutResult, error) {
	for turn := range 2*max(1, int(r.Times)) - 1 {
		_, err := setCut(ctx, m, CutRequest{r.Place, true}, turn%2 == 0)
		if err != nil {
			return CutResult{}, err
		}
	}
	return simRestore(ctx, m, r.CutRequest)
}

// SimResult says in words what was done.
type SimResult struct {
	Done string `json:"done"`
}

// NarrowRequest gives links a width in lanes, or with 0 their own again.
type NarrowRequest struct {
	Place string       `json:"place"`
	Width events.Width `json:"width"`
}

func simNarrow(_ context.Context, m *Manager, r NarrowRequest) (SimResult, error) {
	if !slices.Contains([]events.Width{0, 1, 2, 4, 8, 12}, r.Width) {
		return SimResult{}, errors.New("a link has 1, 2, 4, 8 or 12 lanes")
	}
	cables, err := m.Sim.Cables(r.Place)
	for _, cable := range cables {
		m.Sim.Retrain(cable, r.Width)
	}
	return SimResult{english.Plural(len(cables), "link", "links") + " started again"}, err
}

// ErrorsRequest says how many errors each port of a place counts.
type ErrorsRequest struct {
	Place string `json:"place"`
	Count uint16 `json:"count"`
}

func simErrors(_ context.Context, m *Manager, r ErrorsRequest) (SimResult, error) {
	ports, err := m.Sim.Ports(r.Place)
	for _, port := range ports {
		m.Sim.Port(port).AddErrors(events.SymbolErrors, r.Count)
	}
	added := english.Plural(int(r.Count), "symbol error", "symbol errors")
	return SimResult{added + " at " + english.Plural(len(ports), "port", "ports")}, err
}

// StormRequest says which trap a port sends, how many a second, and for how long.
type StormRequest struct {
	Place string            `json:"place"`
	Trap  events.TrapNumber `json:"trap"`
	Rate  int               `json:"rate"`
	For   time.Duration     `json:"for_ns"`
}

func simStorm(ctx context.Context, m *Manager, r StormRequest) (SimResult, error) {
	const fastest, longest = 100_000, 10 * time.Minute
	if r.Rate < 1 || r.Rate > fastest || r.For <= 0 || r.For > longest {
		most := humanize.Comma(int64(fastest))
		return SimResult{}, fmt.Errorf("--rate takes 1 to %s, and --for up to %v", most, longest)
	}
	ports, err := m.Sim.Ports(r.Place)
	if err != nil {
		return SimResult{}, err
	}
	ctx, stop := context.WithTimeout(ctx, r.For)
	defer stop()
	sent := m.Sim.Port(ports[0]).Storm(ctx, r.Trap, r.Rate)
	return SimResult{english.Plural(sent, "trap", "traps") + " sent"}, nil
}

// SMARequest names a node whose SMA is to change.
type SMARequest struct {
	Node string `json:"node"`
}

// SlowRequest also says how long it takes over each SMP.
type SlowRequest struct {
	Node  string        `json:"node"`
	Delay time.Duration `json:"delay_ns"`
}

func simHang(_ context.Context, m *Manager, r SMARequest) (SimResult, error) {
	return setSMA(m, r.Node, sim.Unresponsive, 0, "answers no SMP")
}

func simSlow(_ context.Context, m *Manager, r SlowRequest) (SimResult, error) {
	if r.Delay <= 0 || r.Delay > time.Minute {
		return SimResult{}, errors.New("the delay must be above 0, and at most 1m")
	}
	return setSMA(m, r.Node, sim.Healthy, r.Delay, fmt.Sprint("answers each SMP after ", r.Delay))
}

func simMend(_ context.Context, m *Manager, r SMARequest) (SimResult, error) {
	return setSMA(m, r.Node, sim.Healthy, 0, "answers at once")
}

func setSMA(m *Manager, name string, fault sim.Fault, delay time.Duration, does string) (SimResult, error) {
	node, err := m.Sim.OtherNode(name)
	if err != nil {
		return SimResult{}, err
	}
	node.SetFault(fault)
	node.SetDelay(delay)
	return SimResult{name + " " + does}, nil
}
