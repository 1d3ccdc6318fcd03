package api

import (
	"context"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history/postmortem"
	"github.com/fabricctl/fabricctl/router/lash"
)

// Report tells of some incidents in one page of HTML.
var Report = query("report", report)

// ReportRequest picks the incidents.
type ReportRequest struct {
	IncidentsRequest
	Zone Zone `json:"zone,omitzero"`
}

// A Zone is the caller's time zone. The zero Zone is UTC.
type Zone struct {
	Name   string `json:"name,omitzero"`     // such as Europe/Oslo
	Offset int    `json:"offset_s,omitzero"` // east of UTC now, which serves where the name is not known
}

func (z Zone) location() *time.Location {
	named, err := time.LoadLocation(z.Name)
	if err == nil {
		if _, offset := time.Now().In(named).Zone(); offset == z.Offset {
			return named
		}
	}
	return time.FixedZone("", z.Offset)
}

// ReportResult is the answer of Report.
type ReportResult struct {
	HTML      string       `json:"html"`
	Incidents []events.Seq `json:"incidents"` // their IDs
}

func report(ctx context.Context, s *Service, r ReportRequest) (ReportResult, error) {
	found, err := eachIncident(ctx, s, r.IncidentsRequest)
	if err != nil {
		return ReportResult{}, err
	}
	end, err := s.beginSearch(ctx)
	if err != nil {
		return ReportResult{}, err
	}
	defer end()
	filter, _ := r.filter() // incidents has checked it
	zone, ids := r.Zone.location(), []events.Seq{}
	for n := range found {
		found[n], ids = found[n].In(zone), append(ids, found[n].ID)
	}
	subject := postmortem.Subject{Fabric: s.Log.Fabric(), Filter: filter, Hosts: r.Hosts, Peers: r.Peers, Zone: zone}
	subject.Job, subject.Incomplete, subject.FindGrid = r.Job, s.Incomplete, lash.Points
	var page strings.Builder
	err = postmortem.Write(&page, pastOf(ctx, s), subject, found)
	return ReportResult{page.String(), ids}, err
}
