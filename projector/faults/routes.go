package faults

import (
	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
)

// unsafeRoutes reports another master's LFTs if they failed verification, and our router if it finds no safe plan
// or refuses the QoS. Any other plan of ours is proved to join all hosts that cables join.
func unsafeRoutes(f *Fabric) (found []Fault) {
	s := f.State
	if s == nil {
		return nil
	}
	onsets := s.Troubles.Onsets
	if s.Config.Observe && !onsets.Unrouted.IsZero() {
		fault := Fault{Kind: NoRoute, Severity: Critical, Since: &onsets.Unrouted}
		pairs := english.Plural(onsets.Finding.Unreachable, "pair of host ports has", "pairs of host ports have")
		fault.Summary, fault.Advice = pairs+" no route in the master's LFTs", "Read the master's log, and have it sweep."
		fault.Hosts = f.hostsAt(history.FrameOf(s).Unrouted()...)
		found = append(found, fault)
	}
	if s.Config.Observe && !onsets.Loop.IsZero() {
		fault := Fault{Kind: CreditLoop, Severity: Critical, Places: At(onsets.Finding.Loop...), Since: &onsets.Loop}
		fault.Summary = "the master's LFTs have a credit loop through " + f.some(onsets.Finding.Loop)
		fault.Advice = "Choose a routing engine that cannot deadlock. If these paths are on different VLs, accept this."
		fault.identity = []Place{} // which loop is shown changes with any route
		found = append(found, fault)
	}
	if !s.Config.Observe && s.Master == 0 && !onsets.Refused.IsZero() {
		fault := Fault{Kind: NoRoute, Severity: Critical, Since: &onsets.Refused}
		fault.Summary = "nothing is repaired, since the router finds no safe plan: " + fabric.Printable(s.Plan.Reason)
		fault.Hosts = f.hostsAt(history.FrameOf(s).Unrouted()...)
		fault.Advice = "Undo the latest change of cables or settings, or choose another --engine."
		found = append(found, fault)
	}
	if !s.Config.Observe && s.Master == 0 && !onsets.QoSRefused.IsZero() {
		fault := Fault{Kind: QoSRefused, Severity: Warning, Since: &onsets.QoSRefused}
		fault.Summary = "the configured QoS is not in force: " + fabric.Printable(s.QoS.Refusal)
		fault.Advice = "Mend the QoS settings, or give --engine updn, and reload."
		found = append(found, fault)
	}
	return found
}
