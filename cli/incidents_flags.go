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
	devices, err := devicesLookup.ask(s, struct{}{})
	if err != nil {
		return nil, err
	}
	focus, unknown := history.NewFocus(known, devices, hosts, peers)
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
	incidents, err := history.Search(s, s.incidents, filter, focus)
	if f.ID != 0 { // not the earlier ones whose harm went on
		incidents = slices.DeleteFunc(incidents, filter.Past)
	}
	if err == nil && f.ID != 0 && len(incidents) == 0 && focus == nil {
		err = fmt.Errorf("event %d is part of no incident: `fabricctl incidents` lists them", f.ID)
	}
	for n := range incidents {
		incidents[n] = incidents[n].In(time.Local)
	}
	return incidents, focus, err
}

func (s *source) incidents(filter history.Filter) ([]history.Incident, error) {
	return incidentsLookup.ask(s, filter)
}
