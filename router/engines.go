package router

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
	"github.com/fabricctl/fabricctl/router/ftree"
	"github.com/fabricctl/fabricctl/router/lash"
	"github.com/fabricctl/fabricctl/router/policy"
	"github.com/fabricctl/fabricctl/router/takeover"
	"github.com/fabricctl/fabricctl/router/updn"
)

// Engines lists the routing engines. The values of --engine and the choice of `auto` follow from it.
var Engines = EngineList{
	ftree.Engine,
	updn.Engine,
	lash.Engine,
}

// fallback can route any fabric.
var fallback = updn.Engine

// EngineList is the engines that a router may use.
type EngineList []engine.Engine

// Names returns the values that a configuration may give, `auto` first.
func (l EngineList) Names() []string {
	names := []string{string(events.Auto)}
	for _, e := range l {
		names = append(names, string(e.Name()))
	}
	return names
}

// named returns nil if there is no such engine.
func (l EngineList) named(name events.Engine) engine.Engine {
	for _, e := range l {
		if e.Name() == name {
			return e
		}
	}
	return nil
}

// orderer returns the engine in whose name LFTs found in place are repaired: this one, if it can be.
func (l EngineList) orderer(name events.Engine) takeover.Orderer {
	if orderer, ok := l.named(name).(takeover.Orderer); ok {
		return orderer
	}
	return fallback
}

// A choice is the engine for fresh routes, and why.
type choice struct {
	name events.Engine
	engine.Match
}

// recognise returns the engine that suits a fabric's shape best.
func (l EngineList) recognise(g *fabric.Graph, oneVL bool) choice {
	best := choice{name: fallback.Name()}
	for _, e := range l {
		recogniser, ok := e.(engine.Recogniser)
		if !ok {
			continue
		}
		switch match := recogniser.Recognise(g); {
		case oneVL && match.MultiVL:
		case match.Fit > best.Fit:
			best = choice{e.Name(), match}
		case best.Why == "" && best.Fit == engine.Unfit:
			best.Why = match.Why
		}
	}
	return best
}

// chooseFreely is choose for a fabric on which nothing runs. A path has one SL, so QoS and the engine cannot both
// choose it.
func (l EngineList) chooseFreely(g *fabric.Graph, s *projector.State) choice {
	if asked := s.Config.Engine; asked != events.Auto && asked != "" {
		return choice{asked, engine.Match{Why: "it was asked for"}}
	}
	best := l.recognise(g, false)
	if best.MultiVL && policy.GivesSLs(projector.QoSOf(s.Config), s) {
		why := fmt.Sprintf("%s, but %s would override the SLs of QoS", best.Why, best.name)
		best = l.recognise(g, true)
		best.Why = why
	}
	return best
}

// choose returns the engine for fresh routes. Connections keep the SL that they were opened with, so it moves a
// running fabric on to other VLs only when a rebalance is asked for.
func (l EngineList) choose(r *engine.Request) choice {
	s := r.State
	best := l.chooseFreely(r.Graph, s)
	// Hosts that are out of sight keep their SLs too, and the rest of the fabric does not show its shape.
	unseenSLs := len(s.Unknown.Nodes) > 0 && s.Routing.Engine == events.LASH && beyondSL0(s.SLs)
	free := !r.Running || s.Pending().Has(projector.Rebalance)
	switch {
	case s.Config.Engine == best.name || free && !unseenSLs:
	case s.Routing.Lanes > 1 || unseenSLs:
		return choice{s.Routing.Engine, engine.Match{Why: s.Routing.Why}}
	case best.MultiVL && s.Routing.Engine != best.name:
		why := fmt.Sprintf("%s, but hosts are running on one VL: `rebalance` moves it to %s", best.Why, best.name)
		best = l.recognise(r.Graph, true)
		best.Why = why
	}
	return best
}

// An attempt is one way to come by a proposal.
type attempt struct {
	name    string
	propose func(*engine.Request) (*engine.Proposal, error)
}

// attempts yields what to try, in order: as a rule a repair, then fresh routes, then fresh routes by the fallback.
func (l EngineList) attempts(j *job) iter.Seq[attempt] {
	s, current := j.State, l.named(j.State.Routing.Engine)
	chosen := sync.OnceValue(func() choice { return l.choose(&j.Request) }) // which reads the whole graph
	// The shape is judged anew only when the fabric gains, so that a failure or a reboot never changes the engine.
	grew := j.activate && (j.Gained || len(j.addresses.Changes) > 0)
	reconsider := grew || s.Pending().Has(projector.Configured)
	var before, after []attempt
	switch {
	case takeover.Due(&j.Request):
		before = []attempt{l.takeOver(chosen().name)}
	case current == nil || freshDue(s):
	case s.Routing.Found:
		before = []attempt{l.repairFound()}
	case reconsider && chosen().name != current.Name():
		after = []attempt{repair(current, chosen)}
	default:
		before = []attempt{repair(current, chosen)}
	}
	return func(yield func(attempt) bool) {
		for _, a := range before {
			if !yield(a) {
				return
			}
		}
		rest := append([]attempt{l.route(chosen().name, chosen().Why)}, after...)
		if chosen().name != fallback.Name() {
			rest = append(rest, l.route(fallback.Name(), couldNotRoute(chosen().name)))
		}
		slices.Values(rest)(yield)
	}
}

func (l EngineList) route(name events.Engine, why string) attempt {
	return attempt{"routing by " + string(name), func(r *engine.Request) (*engine.Proposal, error) {
		e := l.named(name)
		if e == nil {
			return nil, errors.New("this version has no such engine")
		}
		p, err := e.Route(r)
		if err == nil {
			p.Routing = cmp.Or(p.Routing, r.NewRouting(name))
			p.Routing.Why = why
		}
		return p, err
	}}
}

func repair(e engine.Engine, chosen func() choice) attempt {
	return attempt{"the repair", func(r *engine.Request) (*engine.Proposal, error) {
		p, err := e.Repair(r)
		renewed := err == nil && p.Routing != nil && p.Routing.Renewed == r.State.Seq
		if renewed && chosen().name == e.Name() {
			p.Routing.Why = chosen().Why
		}
		return p, err
	}}
}

func (l EngineList) takeOver(chosen events.Engine) attempt {
	return attempt{"the routing found in place", func(r *engine.Request) (*engine.Proposal, error) {
		return takeover.Accept(r, l.orderer(chosen), l)
	}}
}

func (l EngineList) repairFound() attempt {
	return attempt{"the repair", func(r *engine.Request) (*engine.Proposal, error) {
		return takeover.Repair(r, l.orderer(r.State.Routing.Engine), r.State.Routing), nil
	}}
}
