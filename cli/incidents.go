package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/history"
)

// incidentFlags pick incidents, and the pairs that count in them.
type incidentFlags struct {
	ID events.Seq `arg:"" optional:"" help:"One incident, by its ID or any of its events."`
	periodFlags
	Around moment `placeholder:"TIME" help:"Within 15 minutes of this time."`
	Place  string `predictor:"node" help:"Only where this NODE or NODE:PORT changed."`
	focusFlags
	Job  events.Name `help:"Count only the flows of this RoCE job, while it ran."`
	All  bool        `help:"Also restores, drains, rebalances and starts."`
	Last uint        `placeholder:"N" help:"Only the latest N."`
}

type focusFlags struct {
	Hosts string `placeholder:"LIST" predictor:"node" help:"Count only the pairs among these hosts, such as 'gpu[001-064]'. One host: all its pairs."`
	Peers string `placeholder:"LIST" predictor:"node" help:"Count the pairs between --hosts and these instead, such as the storage."`
}

func (f incidentFlags) request() api.IncidentsRequest {
	return api.IncidentsRequest{
		ID: f.ID, Around: f.Around.When, Period: f.period(), Place: f.Place, Focus: api.Focus(f.focusFlags),
		Job: f.Job, All: f.All, Last: f.Last,
	}
}

type incidentsCommand struct {
	incidentFlags
	Follow bool `help:"Print each new incident as it closes."`
	csvFlag
}

func (i incidentsCommand) Run(c *call) error {
	if i.CSV && (i.Follow || i.ID != 0) {
		return errors.New("--csv is for the list, and not for --follow or one incident")
	}
	if i.Follow {
		return followIncidents(c, i.request())
	}
	incidents, err := api.Incidents.Call(c.ctx, c.client, i.request())
	switch {
	case err != nil:
		return err
	case len(incidents) == 0 && i.Hosts != "" && !c.JSON && !i.CSV:
		_, err = fmt.Fprintln(c.out, "No incident cut off, moved or degraded a pair of these hosts.")
		return err
	case len(incidents) == 0 && i.Job != "" && !c.JSON && !i.CSV:
		_, err = fmt.Fprintln(c.out, "No incident cut off or moved a flow of this job.")
		return err
	case i.ID != 0:
		return c.show(incidentDetails(inLocalZone(incidents)))
	}
	return c.list(i.csvFlag, incidentList(inLocalZone(incidents)))
}

func inLocalZone(incidents []history.Incident) []history.Incident {
	for n := range incidents {
		incidents[n] = incidents[n].In(time.Local)
	}
	return incidents
}

type incidentList []history.Incident

func (list incidentList) write(s *sheet) {
	s.ifEmpty("No incidents.")
	s.spare("MOVED", "LOST")
	s.line("ID", "BEGAN", "CUT OFF", "FOR", "LOST", "MOVED", "WHAT")
	if len(list) == 0 {
		return
	}
	for _, i := range list {
		what := i.Summary
		if i.Degraded > 0 {
			what += " [" + pairs(i.Degraded) + " degraded]"
		}
		if i.Unknown > 0 {
			what += " [" + pairs(i.Unknown) + " unknown]"
		}
		cutOff := count(i.Affected + i.Interrupted)
		s.line(number(i.ID), began(i, s), cutOff, dash(i.Lasted()), count(i.Lost), count(i.Moved), what)
	}
	s.line()
	latest := list[len(list)-1].ID
	s.line(fmt.Sprintf("Counts are ordered pairs of host ports. `fabricctl incidents %d` tells one in full.", latest))
	if slices.ContainsFunc(list, func(i history.Incident) bool { return i.Polled }) {
		s.line("Where another manager ran the fabric, times are only as fine as the polling.")
	}
}

// began is an incident's time in a column: the end of its window, if it has one, and how wide that is.
func began(i history.Incident, s *sheet) string {
	end := localTime(i.Began)
	if s.width > 0 { // a terminal has no room for more
		end = toTheSecond(i.Began)
	}
	if i.Earliest.IsZero() {
		return end
	}
	return fmt.Sprintf("%s or up to %s before", end, history.Span(i.Began.Sub(i.Earliest)))
}

type incidentDetails []history.Incident

func (list incidentDetails) write(s *sheet) {
	for _, i := range list {
		s.rows(row{"incident", fmt.Sprintf("%d: %s", i.ID, i.Summary)}, row{"began", i.Happened()})
		written := lftEntries(i.Entries)
		if i.Ethernet {
			written = row{"ports", counted(i.Entries, "flow", "flows") + " got another"}
		}
		s.rows(impactRows(i.Impact, i.Repaired(), written)...)
		if i.HealedBy != 0 {
			healed := fmt.Sprintf("%s, after %s, in incident %d", localTime(i.Healed), i.Lasted(), i.HealedBy)
			s.rows(row{"healed", healed})
		}
		if i.Accepted != 0 {
			s.rows(row{"accepted", fmt.Sprintf("by event %d, so no host is awaited", i.Accepted)})
		}
		switch {
		case i.Open && i.Polled:
			s.rows(row{"open", "the other manager has not been seen to finish"})
		case i.Open:
			s.rows(row{"open", "the fabric has not converged"})
		}
		if i.Polled {
			s.rows(row{"times", "only as fine as the polling, since another manager ran the fabric"})
		}
		s.line()
		writeSteps(s, i.Timeline)
		if len(i.Examples) > 0 {
			from, to := quoted(i.Examples[0].From.String()), quoted(i.Examples[0].To.String())
			s.line()
			s.line("next", fmt.Sprintf("fabricctl path %s %s --at %d", from, to, i.ID))
			if i.Lost > 0 && len(i.Changes) > 0 {
				s.line("", "fabricctl history "+quoted(i.Changes[0].At.String()))
			}
			s.line("", fmt.Sprintf("fabricctl report %d", i.ID))
		}
	}
}

func lftEntries(n int) row { return row{"LFTs", counted(n, "entry", "entries") + " changed"} }

func impactRows(impact history.Impact, lasted string, written row) []row {
	healed := pairs(impact.Affected-min(impact.Lost, impact.Affected)) + " until the repair"
	if lasted != "" && impact.Affected > impact.Lost {
		healed += " (" + lasted + ")"
	}
	rows := []row{{"cut off", healed}, {"", pairs(impact.Lost) + " with no path after it"}}
	if impact.Interrupted > 0 {
		rows = append(rows, row{"", pairs(impact.Interrupted) + " while the LFTs were written"})
	}
	if impact.Unknown > 0 {
		const why = " out of the manager's sight, with their paths as they were"
		rows = append(rows, row{"unknown", pairs(impact.Unknown) + why})
	}
	if impact.Degraded > 0 {
		rows = append(rows, row{"degraded", pairs(impact.Degraded)})
	}
	var examples []string
	for _, pair := range impact.Examples {
		examples = append(examples, fmt.Sprintf("%v to %v", pair.From, pair.To))
	}
	rows = append(rows, row{"moved", pairs(impact.Moved)}, written)
	return append(rows, listed("such as", examples)...)
}

func writeSteps(s *sheet, steps []history.Step) {
	s.line("EVENT", "TIME", "STEP", "WHAT")
	for _, step := range steps {
		text := step.Text
		if step.CutOff > 0 {
			text += " [" + pairs(step.CutOff) + " cut off]"
		}
		s.line(number(step.Seq), localTime(step.Time), step.Stage, text)
	}
}
