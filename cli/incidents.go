package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// incidentFlags pick incidents, and the pairs that count in them.
type incidentFlags struct {
	ID events.Seq `arg:"" optional:"" help:"One incident, by its ID or any of its events."`
	periodFlags
	Around moment `placeholder:"TIME" help:"Within 15 minutes of this time."`
	Place  string `predictor:"node" help:"Only where this NODE or NODE:PORT changed."`
	focusFlags
	All  bool `help:"Also restores, drains, rebalances and starts."`
	Last uint `placeholder:"N" help:"Only the latest N."`
}

type focusFlags struct {
	Hosts string `placeholder:"LIST" predictor:"node" help:"Count only the pairs among these hosts, such as 'gpu[001-064]'. One host: all its pairs."`
	Peers string `placeholder:"LIST" predictor:"node" help:"Count the pairs between --hosts and these instead, such as the storage."`
}

const aroundSpan = 15 * time.Minute

func (f incidentFlags) filter() (history.Filter, error) {
	filter := history.Filter{Since: f.Since.When, Until: f.Until.When, Place: f.Place, All: f.All || f.ID != 0, Last: int(f.Last)}
	period, around := filter.Since != projector.When{} || filter.Until != projector.When{}, f.Around != moment{}
	switch {
	case period && around || (period || around) && f.ID != 0:
		return filter, errors.New("give one of an ID, --around, and --since with --until")
	case f.Around.Seq != 0:
		return filter, errors.New("--around takes a time, such as 03:12")
	case around:
		filter.Since.Time, filter.Until.Time = f.Around.Time.Add(-aroundSpan), f.Around.Time.Add(aroundSpan)
	case f.ID != 0:
		filter.Since.Seq, filter.Until.Seq = f.ID, f.ID
	}
	return filter, nil
}

// focus finds the hosts, and says which names fit none. It is nil if there are no lists.
func (f focusFlags) focus(s *source) (*history.Focus, error) {
	if f.Hosts == "" && f.Peers != "" {
		return nil, errors.New("--peers goes with --hosts")
	} else if f.Hosts == "" {
		return nil, nil
	}
	hosts, badHosts := history.ExpandHosts(f.Hosts)
	peers, badPeers := history.ExpandHosts(f.Peers)
	if err := errors.Join(badHosts, badPeers); err != nil {
		return nil, err
	}
	known, err := s.known()
	if err != nil {
		return nil, err
	}
	focus, unknown := history.NewFocus(known, hosts, peers)
	if len(unknown) > 0 {
		fmt.Fprintf(s.log, "no host of this fabric is called %s\n", some(unknown))
	}
	if focus.Empty() {
		return nil, errors.New("that leaves no pair of hosts: `fabricctl hosts` lists their names")
	}
	return focus, nil
}

// some names the first few, and counts the rest.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprintf("and %s more", count(len(names)-most)))
	}
	return strings.Join(names, ", ")
}

func (f incidentFlags) find(s *source) ([]history.Incident, *history.Focus, error) {
	filter, err := f.filter()
	if err != nil {
		return nil, nil, err
	}
	focus, err := f.focus(s)
	if err != nil {
		return nil, nil, err
	}
	wide := filter
	if focus != nil {
		wide.Last = 0
	}
	incidents, err := incidentsLookup.ask(s, wide)
	if err == nil && f.ID != 0 && len(incidents) == 0 {
		err = fmt.Errorf("event %d is part of no incident: `fabricctl incidents` lists them", f.ID)
	}
	if err == nil && focus != nil {
		incidents, err = history.Narrow(s, incidents, focus)
		incidents = slices.DeleteFunc(incidents, func(i history.Incident) bool { return f.ID == 0 && !i.Touched() })
	}
	for n := range incidents {
		incidents[n] = incidents[n].In(time.Local)
	}
	return filter.Trim(incidents), focus, err
}

type incidentsCommand struct{ incidentFlags }

func (i incidentsCommand) Run(c *call) error {
	return c.reading(func(s *source) error {
		incidents, focus, err := i.find(s)
		switch {
		case err != nil:
			return err
		case i.ID != 0:
			return c.show(incidentStories(incidents))
		case len(incidents) == 0 && focus != nil && !c.JSON:
			_, err = fmt.Fprintln(c.out, "No incident cut off or moved a pair of these hosts.")
			return err
		}
		return c.show(incidentList(incidents))
	})
}

type incidentList []history.Incident

func (list incidentList) write(s *sheet) {
	if len(list) == 0 {
		s.line("No incidents.")
		return
	}
	s.line("ID", "BEGAN", "CUT OFF", "FOR", "LOST", "MOVED", "WHAT")
	for _, i := range list {
		s.line(number(i.ID), began(i), count(i.Affected+i.Interrupted), dash(i.Lasted()), count(i.Lost), count(i.Moved), i.Summary)
	}
	s.line()
	s.line(fmt.Sprintf("Counts are ordered pairs of host ports. `fabricctl incidents %d` tells one in full.", list[len(list)-1].ID))
}

// began is an incident's time in a column: the end of its window, if it has one, and how wide that is.
func began(i history.Incident) string {
	if i.Earliest.IsZero() {
		return localTime(i.Began)
	}
	return fmt.Sprintf("%s or up to %s before", localTime(i.Began), history.Span(i.Began.Sub(i.Earliest)))
}

func dash(text string) string {
	if text == "" {
		return "-"
	}
	return text
}

type incidentStories []history.Incident

func (stories incidentStories) write(s *sheet) {
	for _, i := range stories {
		s.rows(row{"incident", fmt.Sprintf("%d: %s", i.ID, i.Summary)}, row{"began", i.Happened()})
		s.rows(impactRows(i.Impact, i.Lasted())...)
		if i.Open {
			s.rows(row{"open", "the fabric has not converged"})
		}
		s.line()
		writeSteps(s, i.Timeline)
		if len(i.Examples) > 0 {
			pair := i.Examples[0]
			s.line()
			s.line("next", fmt.Sprintf("fabricctl path %s %s --at %d", quoted(pair.From.String()), quoted(pair.To.String()), i.ID))
			s.line("", fmt.Sprintf("fabricctl report %d", i.ID))
		}
	}
}

func pairs(n int) string { return counted(n, "pair", "pairs") }

func impactRows(impact history.Impact, lasted string) []row {
	healed := pairs(impact.Affected-min(impact.Lost, impact.Affected)) + " until the repair"
	if lasted != "" && impact.Affected > impact.Lost {
		healed += " (" + lasted + ")"
	}
	rows := []row{{"cut off", healed}, {"", pairs(impact.Lost) + " with no path after it"}}
	if impact.Interrupted > 0 {
		rows = append(rows, row{"", pairs(impact.Interrupted) + " while the tables were written"})
	}
	var examples []string
	for _, pair := range impact.Examples {
		examples = append(examples, fmt.Sprintf("%v to %v", pair.From, pair.To))
	}
	rows = append(rows, row{"moved", pairs(impact.Moved)}, row{"tables", counted(impact.Entries, "entry", "entries") + " changed"})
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
