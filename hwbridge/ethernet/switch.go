package ethernet

import (
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet/feed"
)

// Switch is the bridge on a Linux router.
type Switch struct {
	Name   events.Name
	Kernel *Kernel
	Sweep  time.Duration // finds what netlink does not tell, such as a new seed for the hash
	Logger *slog.Logger
}

// Run reports whatever differs from the log: at first, when the kernel or the jobs change, and at each sweep.
func (b Switch) Run(f *feed.Feed) error {
	var cause events.Seq
	for first := true; ; first = false {
		asked := f.Asked
		if err := b.report(f, cause); err != nil {
			return err
		}
		if first {
			b.Logger.Info("watching", "switch", b.Name)
		}
		jobsChanged := func() bool { return f.Asked != asked }
		if err := f.Wait(feed.Until{State: jobsChanged, Nudge: b.Kernel.changed, After: b.Sweep}); err != nil {
			return err
		}
		cause = 0
		if f.Asked != asked {
			cause = f.Asked
		}
	}
}

func (b Switch) report(f *feed.Feed, cause events.Seq) error {
	news, err := b.changes(f.State)
	for errors.Is(err, netlink.ErrDumpInterrupted) {
		news, err = b.changes(f.State)
	}
	if err != nil || len(news.Switches)+len(news.Samples) == 0 {
		return err
	}
	if len(news.Switches) > 0 && news.Switches[0].Blind != "" {
		b.Logger.Warn("no flow that begins here can be planned", "why", news.Switches[0].Blind)
	}
	if err := f.Append(cause, news); err != nil {
		return err
	}
	b.Logger.Info("reported", "seq", f.Seq, "links", len(news.Switches) > 0, "samples", len(news.Samples))
	return nil
}

func (b Switch) changes(state *ethernet.State) (*events.Ethernet, error) {
	r, err := b.Kernel.readRouter()
	if err != nil {
		return nil, err
	}
	logged := state.Switches[b.Name]
	if logged == nil || !logged.Bridged {
		logged = &ethernet.Switch{}
	}
	news, facts := &events.Ethernet{}, r.facts(b.Name, logged.Link)
	if !reflect.DeepEqual(facts, logged.EthernetSwitch) {
		news.Switches = []events.EthernetSwitch{facts}
	}
	if facts.Blind != "" {
		return news, nil
	}
	for _, w := range r.wanted(state, logged) {
		exits, err := r.sample(w.Pair, w.in, w.known)
		if err != nil {
			return nil, err
		}
		if was, measured := logged.Samples[w.Pair]; !measured || !reflect.DeepEqual(exits, was) {
			news.Samples = append(news.Samples, events.Sample{Switch: b.Name, Pair: w.Pair, Exits: exits})
		}
	}
	return news, nil
}

// A want is a pair to sample, and the ports that its flows have or may just be getting.
type want struct {
	events.Pair
	in    linkIndex
	known []events.UDPPort
}

// wanted returns the pairs whose flows begin at this router and go on to another.
func (r *reading) wanted(state *ethernet.State, logged *ethernet.Switch) (wants []*want) {
	byPair := map[events.Pair]*want{}
	for flow := range state.Flows() {
		in, begins := r.behind(flow.From)
		if !begins {
			continue
		}
		_, ends := r.behind(flow.To)
		if ends || !flow.From.Is4() || !flow.To.Is4() {
			continue
		}
		if byPair[flow.Pair] == nil {
			byPair[flow.Pair] = &want{Pair: flow.Pair, in: in}
			wants = append(wants, byPair[flow.Pair])
		}
		byPair[flow.Pair].known = append(byPair[flow.Pair].known, flow.Port, state.Held(flow))
	}
	for _, w := range wants {
		for _, exit := range logged.Samples[w.Pair] {
			w.known = append(w.known, exit.Ports...)
		}
		slices.Sort(w.known)
		w.known = slices.DeleteFunc(slices.Compact(w.known), func(port events.UDPPort) bool { return port == 0 })
	}
	return wants
}
