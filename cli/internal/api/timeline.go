package api

import (
	"context"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Timeline says when the log begins and ends, and lists the latest incidents of a period in brief.
var Timeline = query("timeline", timeline)

// TimelineRequest narrows the incidents down.
type TimelineRequest struct {
	At projector.When `json:"at,omitzero"`
	Period
	Place string `json:"place,omitzero"`
	Last  uint16 `json:"last,omitzero"` // 0 for 200
}

// TimelineResult is the answer of Timeline.
type TimelineResult struct {
	First     AsOf            `json:"first"`
	Last      AsOf            `json:"last"`
	Incidents []BriefIncident `json:"incidents"` // the oldest first
	More      bool            `json:"more"`      // there are earlier ones in the period
}

// A BriefIncident is an incident whose size does not grow with the fabric.
type BriefIncident struct {
	ID      events.Seq `json:"id"`
	First   events.Seq `json:"first"`
	Last    events.Seq `json:"last"`
	Began   time.Time  `json:"began"`
	Failure bool       `json:"failure"`
	Warning bool       `json:"warning"`
	Summary string     `json:"summary"`
	CutOff  int        `json:"pairs_cut_off"`
	Moved   int        `json:"pairs_moved"`
	Lasted  string     `json:"lasted,omitzero"`

	From     string `json:"from,omitzero"` // one pair that noticed
	To       string `json:"to,omitzero"`
	Ethernet bool   `json:"ethernet,omitzero"`
}

func inBrief(incidents []history.Incident) []BriefIncident {
	list := []BriefIncident{}
	for _, i := range incidents {
		brief := BriefIncident{ID: i.ID, First: i.First(), Last: i.Last, Began: i.Began, Summary: i.Summary}
		brief.Failure, brief.Warning, brief.Ethernet = i.Failure, i.Warning, i.Ethernet
		brief.CutOff, brief.Moved, brief.Lasted = i.Affected+i.Interrupted, i.Moved, i.Lasted()
		if len(i.Examples) > 0 && i.Ethernet {
			brief.From, brief.To = i.Examples[0].From.Name, i.Examples[0].To.Name
		} else if len(i.Examples) > 0 {
			brief.From, brief.To = i.Examples[0].From.PortID.String(), i.Examples[0].To.PortID.String()
		}
		list = append(list, brief)
	}
	return list
}

func timeline(ctx context.Context, s *Service, r TimelineRequest) (result TimelineResult, err error) {
	const usual = 200
	result.First, err = beginning(ctx, s)
	if err != nil {
		return result, err
	}
	v, err := s.viewAt(ctx, r.At)
	if err != nil {
		return result, err
	}
	if r.Since.Seq == 0 && !r.Since.Time.After(result.First.Time) { // it may lie in an archive that is missing
		r.Since = projector.When{}
	}
	most := int(r.Last)
	if most == 0 {
		most = usual
	}
	wanted := IncidentsRequest{At: r.At, Period: r.Period, Place: r.Place, All: true, Last: uint(most + 1)}
	found, err := eachIncident(ctx, s, wanted)
	result.Last, result.More = v.asOf(), len(found) > most
	result.Incidents = inBrief(history.Filter{Last: most}.Trim(found))
	return result, err
}

// beginning returns the first event that the projection can answer for, or the zero AsOf if the log is empty.
func beginning(ctx context.Context, s *Service) (AsOf, error) {
	var last events.Seq // reading it also makes a projection go on behind an archive that is missing
	if err := s.Projection.Read(ctx, projector.When{}, func(state *projector.State) { last = state.Seq }); err != nil {
		return AsOf{}, err
	}
	if gap := s.Projection.Gap(); gap.Last > 0 {
		return AsOf{gap.Last, gap.Time}, nil
	}
	for first, err := range s.Projection.Events(ctx, 0, min(last, 1)) {
		return AsOf{first.Seq, first.When()}, err
	}
	return AsOf{}, nil
}

// Steps tells one incident, from its trap to its last wave.
var Steps = query("steps", steps)

// StepsRequest names an incident by its ID.
type StepsRequest struct {
	At projector.When `json:"at,omitzero"`
	ID events.Seq     `json:"id"`
}

// StepsResult is the answer of Steps.
type StepsResult struct {
	BriefIncident
	Steps []history.Step `json:"steps"`
}

func steps(ctx context.Context, s *Service, r StepsRequest) (StepsResult, error) {
	found, err := eachIncident(ctx, s, IncidentsRequest{ID: max(1, r.ID), At: r.At})
	if err != nil {
		return StepsResult{}, err
	}
	return StepsResult{inBrief(found)[0], found[0].Timeline}, nil
}
