package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/store"
)

var (
	// Incidents lists failures and who was hurt.
	Incidents = query("incidents", inLocalZone(incidents))
	// History lists all that happened to a node or a cable.
	History = query("history", inLocalZone(placeHistory))
)

// inLocalZone gives a list's times the zone in which its command prints them.
func inLocalZone[Request any](list handler[Request, []history.Incident]) handler[Request, []history.Incident] {
	return func(ctx context.Context, s *Service, r Request) ([]history.Incident, error) {
		found, err := list(ctx, s, r)
		for n := range found {
			found[n] = found[n].In(time.Local)
		}
		return found, err
	}
}

// A Period runs from one moment to another. A zero moment leaves that side open.
type Period struct {
	Since projector.When `json:"since,omitzero"`
	Until projector.When `json:"until,omitzero"`
}

// IncidentsRequest picks incidents by one of ID, Around and Period, and the pairs of hosts that count in them.
type IncidentsRequest struct {
	ID     events.Seq     `json:"id,omitzero"` // or any of its events
	Around projector.When `json:"around,omitzero"`
	Period
	Place string `json:"place,omitzero"`
	Focus
	Job  events.Name `json:"job,omitzero"`  // on RoCE, in place of the Focus and the Period
	All  bool        `json:"all,omitzero"`  // also restores, drains, rebalances and starts
	Last uint        `json:"last,omitzero"` // only so many, the latest

	At projector.When `json:"at,omitzero"` // leaves out those that began later
}

const aroundSpan = 15 * time.Minute

func (r IncidentsRequest) filter() (history.Filter, error) {
	filter := history.Filter{Since: r.Since, Until: r.Until, Place: r.Place, All: r.All || r.ID != 0, Last: int(r.Last)}
	period, around := r.Period != Period{}, r.Around != projector.When{}
	switch {
	case period && around || (period || around) && r.ID != 0:
		return filter, errors.New("give one of an ID, --around, and --since with --until")
	case r.Around.Seq != 0:
		return filter, errors.New("--around takes a time, such as 03:12")
	case around:
		filter.Since.Time, filter.Until.Time = r.Around.Time.Add(-aroundSpan), r.Around.Time.Add(aroundSpan)
	case r.ID != 0:
		filter.Since.Seq, filter.Until.Seq = r.ID, r.ID
	}
	filter.Until = filter.Until.NoLaterThan(r.At)
	return filter, nil
}

// incidents lists a flapping cable as one, unless all are asked for.
func incidents(ctx context.Context, s *Service, r IncidentsRequest) ([]history.Incident, error) {
	for wide := r; ; wide.Last *= 4 {
		found, err := eachIncident(ctx, s, wide)
		if err != nil || r.All {
			return found, err
		}
		if r.ID != 0 {
			return withItsFlaps(ctx, s, r, found)
		}
		joined := history.JoinFlaps(found)
		latest := history.Filter{Last: int(r.Last)}.Trim(joined)
		cutShort := func(i history.Incident) bool { return i.Series != 0 && i.Series < found[0].ID }
		enough := len(joined) >= int(r.Last) && !slices.ContainsFunc(latest, cutShort)
		if r.Last == 0 || len(found) < int(wide.Last) || enough {
			return latest, nil
		}
	}
}

// withItsFlaps returns, for the first incident of a flapping cable, the one that a list shows under its ID.
func withItsFlaps(
	ctx context.Context, s *Service, r IncidentsRequest, found []history.Incident,
) ([]history.Incident, error) {
	if len(found) != 1 || found[0].Series == 0 || found[0].ID != r.ID {
		return found, nil
	}
	place := found[0].Changes[slices.IndexFunc(found[0].Changes, history.Change.OfCable)].At.PortID.String()
	series := IncidentsRequest{Period: Period{Since: projector.When{Seq: found[0].Series}}, Place: place, Focus: r.Focus}
	listed, err := incidents(ctx, s, series)
	if at := slices.IndexFunc(listed, func(i history.Incident) bool { return i.ID == r.ID }); at >= 0 {
		return listed[at : at+1], err
	}
	return found, err
}

func eachIncident(ctx context.Context, s *Service, r IncidentsRequest) ([]history.Incident, error) {
	filter, err := r.filter()
	if err != nil {
		return nil, err
	}
	var focus *history.Focus
	if r.Job == "" {
		focus, err = r.Focus.resolve(ctx, s)
	} else {
		focus, err = r.focusOnJob(ctx, s, &filter)
	}
	if err != nil {
		return nil, err
	}
	found, err := search(ctx, s, filter, focus)
	if err != nil || r.ID == 0 {
		return found, err
	}
	found = slices.DeleteFunc(found, filter.Past) // the earlier ones whose harm went on
	if len(found) == 0 && focus == nil {
		return nil, fmt.Errorf("event %d is part of no incident: `fabricctl incidents` lists them", r.ID)
	}
	return found, nil
}

// focusOnJob also narrows a filter that has no period down to the job's.
func (r IncidentsRequest) focusOnJob(ctx context.Context, s *Service, filter *history.Filter) (*history.Focus, error) {
	if r.Focus != (Focus{}) {
		return nil, errors.New("give --job or --hosts, not both")
	}
	run, err := jobRun(ctx, s, r.Job, projector.When{})
	if err != nil {
		return nil, err
	}
	if filter.Since == (projector.When{}) {
		filter.Since.Seq = run.First
	}
	filter.Until = filter.Until.NoLaterThan(projector.When{Seq: run.Last})
	var focus *history.Focus
	err = s.Projection.Read(ctx, projector.When{Seq: run.Fullest}, func(state *projector.State) {
		hosts := ethernet.HostsOf(state.Ethernet, r.Job)
		focus, _ = history.NewFocus(state.LastKnown(), state.Ethernet.Directory(), hosts, nil)
		focus.Job = r.Job
	})
	return focus, err
}

func search(ctx context.Context, s *Service, filter history.Filter, focus *history.Focus) ([]history.Incident, error) {
	if focus != nil { // without one, the index has the answer
		end, err := s.beginSearch(ctx)
		if err != nil {
			return nil, err
		}
		defer end()
	}
	index := func(filter history.Filter) ([]history.Incident, error) { return s.Projection.Incidents(ctx, filter) }
	found, err := history.Search(pastOf(ctx, s), index, filter, focus)
	if err != nil {
		return nil, err
	}
	return found, tellOfGap(ctx, s.Projection.Gap(), filter)
}

// tellOfGap refuses a period that begins or ends where an archive is missing. Of all time, it tells what is left out.
func tellOfGap(ctx context.Context, gap store.Gap, filter history.Filter) error {
	inGap := func(when projector.When) bool {
		return when.Seq != 0 && when.Seq <= gap.Last || !when.Time.IsZero() && !when.Time.After(gap.Time)
	}
	switch {
	case gap.Last == 0:
	case inGap(filter.Since) || inGap(filter.Until):
		return gap
	case filter.Since == projector.When{}:
		Notify(ctx, gap.Error())
	}
	return nil
}

// HistoryRequest names a node or a cable, which need not be in the fabric now.
type HistoryRequest struct {
	Place string `json:"place"`
	Period
	Last uint           `json:"last,omitzero"`
	At   projector.When `json:"at,omitzero"` // leaves out what began later
}

func placeHistory(ctx context.Context, s *Service, r HistoryRequest) ([]history.Incident, error) {
	if r.Place == "" {
		return nil, errors.New("give a node or a cable")
	}
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return nil, err
	}
	places, _ := known.PortIDs(r.Place) // the search refuses what is on neither fabric
	filter := history.Filter{Since: r.Since, Until: r.Until, Place: r.Place, All: true, Last: int(r.Last)}
	filter.Until = filter.Until.NoLaterThan(r.At)
	found, err := search(ctx, s, filter, nil)
	for n := range found {
		if !found[n].Ethernet {
			found[n] = found[n].At(places)
		}
	}
	return found, err
}

// A Focus is the pairs of hosts that count, as Slurm host lists. The zero Focus has all pairs.
type Focus struct {
	Hosts string `json:"hosts,omitzero"`
	Peers string `json:"peers,omitzero"`
}

// resolve finds the hosts, and notifies of the names that fit none. It returns nil for the zero Focus.
func (f Focus) resolve(ctx context.Context, s *Service) (*history.Focus, error) {
	if f == (Focus{}) {
		return nil, nil
	}
	if f.Hosts == "" {
		return nil, errors.New("--peers goes with --hosts")
	}
	hosts, badHosts := history.ExpandHosts(f.Hosts)
	peers, badPeers := history.ExpandHosts(f.Peers)
	if badHosts != nil || badPeers != nil {
		return nil, errors.Join(badHosts, badPeers)
	}
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return nil, err
	}
	devices, err := s.Projection.Devices(ctx)
	if err != nil {
		return nil, err
	}
	focus, unknown := history.NewFocus(known, devices, hosts, peers)
	if len(unknown) > 0 {
		Notify(ctx, "no host of this fabric is called "+Some(unknown))
	}
	if focus.Empty() {
		return nil, errors.New("that leaves no pair of hosts: `fabricctl hosts` lists their names")
	}
	return focus, nil
}

// Some names the first few, and counts the rest.
func Some(names []string) string {
	const most = 8
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprintf("and %s more", humanize.Comma(int64(len(names)-most))))
	}
	return strings.Join(names, ", ")
}
