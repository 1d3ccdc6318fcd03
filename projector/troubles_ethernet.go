package projector

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// EthernetTroubles is Troubles for each Ethernet switch.
type EthernetTroubles map[events.Name]*SwitchTroubles

// SwitchTroubles says since when a switch and its links have been as they are.
type SwitchTroubles struct {
	Cabled  time.Time // it was first reported, or with other links
	Changed time.Time // a link went down or came up; zero if none has
	Blind   time.Time // zero unless it cannot be measured

	Unresponsive time.Time // zero unless its bridge does not answer the router

	Down     map[events.Name]time.Time
	Flaps    map[events.Name]Series
	Vanished map[events.Name]events.Link // that its bridge no longer finds; they count as down
}

// observe takes an event that the state does not have yet.
func (t EthernetTroubles) observe(s *State, event events.Event) {
	if s.Ethernet == nil {
		return
	}
	switch body := event.Body.(type) {
	case *events.Ethernet:
		t.observeSwitches(s, body)
	case *events.Steering:
		for _, name := range slices.Concat(s.Ethernet.Unresponsive, body.Unresponsive) {
			if sw := t[name]; sw != nil {
				sw.Unresponsive = onset(sw.Unresponsive, slices.Contains(body.Unresponsive, name), s.Time.UTC())
			}
		}
	}
}

func (t EthernetTroubles) observeSwitches(s *State, seen *events.Ethernet) {
	for _, name := range seen.Gone {
		delete(t, name)
	}
	reported := map[events.Name]bool{}
	for _, facts := range seen.Switches {
		old := s.Ethernet.Switches[facts.Name]
		if seen.Imported && old != nil && old.Bridged {
			continue
		}
		var before []events.Link
		if t[facts.Name] == nil || old == nil || old.Bridged == seen.Imported {
			t[facts.Name] = &SwitchTroubles{Cabled: s.Time.UTC()}
		} else {
			before = old.Links
		}
		t[facts.Name].observe(s, before, facts, seen.Imported)
		reported[facts.Name] = true
	}
	if seen.Imported {
		maps.DeleteFunc(t, func(name events.Name, _ *SwitchTroubles) bool {
			old := s.Ethernet.Switches[name]
			return !reported[name] && (old == nil || !old.Bridged)
		})
	}
}

func (t *SwitchTroubles) observe(s *State, before []events.Link, facts events.EthernetSwitch, imported bool) {
	now, policy := s.Time.UTC(), flapPolicy(s.Config)
	was := map[events.Name]events.Link{}
	maps.Copy(was, t.Vanished)
	for _, link := range before {
		was[link.Name] = link
	}
	links, vanished := facts.Links, map[events.Name]events.Link{}
	if !imported { // a table leaves out only what is meant to be gone
		vanished = vanishedLinks(was, links)
		links = slices.AppendSeq(slices.Clip(links), maps.Values(vanished))
	}
	down, flaps := map[events.Name]time.Time{}, map[events.Name]Series{}
	for _, link := range links {
		old, known := was[link.Name]
		if !known || old.Peer != link.Peer || len(links) != len(was) {
			t.Cabled = now
		}
		if known && old.Up != link.Up {
			t.Changed = now
		}
		if !link.Up {
			down[link.Name] = cmp.Or(t.Down[link.Name], now)
		}
		if series := t.Flaps[link.Name]; !series.over(policy, now) {
			flaps[link.Name] = series
		}
		if old.Up && !link.Up {
			flaps[link.Name] = flaps[link.Name].with(policy, s.Seq, now)
		}
	}
	t.Down, t.Flaps, t.Vanished, t.Blind = down, flaps, vanished, onset(t.Blind, facts.Blind != "", now)
}

// vanishedLinks returns, as down, those that are no longer there, unless another link has taken their addresses.
func vanishedLinks(was map[events.Name]events.Link, links []events.Link) map[events.Name]events.Link {
	vanished, taken := maps.Clone(was), map[netip.Prefix]bool{}
	for _, link := range links {
		delete(vanished, link.Name)
		for _, network := range link.Networks {
			taken[network] = true
		}
	}
	for name, link := range vanished {
		link.Up = false
		vanished[name] = link
		if slices.ContainsFunc(link.Networks, func(network netip.Prefix) bool { return taken[network] }) {
			delete(vanished, name)
		}
	}
	return vanished
}

// EthernetInventory returns what the Ethernet fabric is made of, with the links that vanished put back.
func EthernetInventory(s *State) *ethernet.Inventory {
	whole := ethernet.NewState()
	if s.Ethernet == nil {
		return ethernet.NewInventory(whole)
	}
	whole.Hosts = s.Ethernet.Hosts
	for name, sw := range s.Ethernet.Switches {
		restored := *sw
		if t := s.Troubles.Ethernet[name]; t != nil {
			restored.Links = slices.AppendSeq(slices.Clip(sw.Links), maps.Values(t.Vanished))
		}
		whole.Switches[name] = &restored
	}
	return ethernet.NewInventory(whole)
}

// FlappingLink returns the failures of an Ethernet link, and whether it counts as flapping.
func FlappingLink(s *State, end events.LinkEnd, now time.Time) (Series, bool) {
	series := s.Troubles.Ethernet[end.Switch].Flaps[end.Link]
	return series, series.Flapping && !series.over(flapPolicy(s.Config), now)
}
