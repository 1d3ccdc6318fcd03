package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// streamFlags pick what events and watch print.
type streamFlags struct {
	Kind []string `help:"Only these kinds, such as observed.traps, or decided for all that begin so."`
	Node []string `predictor:"node" help:"Only what concerns these nodes."`
	periodFlags
}

var stages = []string{"observed", "asked", "decided", "applied"}

func (f streamFlags) checkKinds() error {
	for _, kind := range f.Kind {
		probe := events.Event{Header: events.Header{Kind: events.Kind(kind)}, Data: []byte("{}")}
		probe.Decode()
		if probe.Body == nil && !slices.Contains(stages, kind) {
			return fmt.Errorf("there is no kind %q: give one of %s, or a whole kind such as %s", kind, strings.Join(stages, ", "), events.KindTraps)
		}
	}
	return nil
}

func (f streamFlags) admits(event events.Event) bool {
	stage, _, _ := strings.Cut(string(event.Kind), ".")
	return !f.Since.Follows(event) && (f.Kind == nil || slices.Contains(f.Kind, stage) || slices.Contains(f.Kind, string(event.Kind)))
}

// before returns the last event that --since leaves out.
func (f streamFlags) before(s *source) (events.Seq, error) {
	if f.Since.Time.IsZero() {
		return max(f.Since.Seq, 1) - 1, nil
	}
	state, err := s.state(projector.When{Time: f.Since.Time.Add(-time.Nanosecond)})
	if err != nil {
		return 0, err
	}
	return state.Seq, nil
}

// each visits the events after one up to --until. With follow it waits for those that are yet to come.
func (f streamFlags) each(s *source, after events.Seq, follow bool, visit func(events.Event) error) error {
	if last, err := s.Last(s.ctx); err != nil {
		return err
	} else if err := (projector.When{Seq: after}).Within(last); err != nil {
		return err
	}
	over := !f.Until.Time.IsZero() && f.Until.Time.Before(time.Now())
	follow = follow && !over
	if !follow && !f.Until.Time.IsZero() {
		state, err := s.state(f.Until.When)
		if err != nil || state.Seq <= after {
			return err
		}
		f.Until.When = projector.When{Seq: state.Seq}
	}
	s.salvage.possible = false // what is printed from here on is the sound part already
	log := s.History(s.ctx, after)
	if follow {
		log = s.follow(after)
	}
	for event, err := range log {
		if err != nil || f.Until.Excludes(event) {
			return s.untilStopped(err)
		}
		if err := visit(event); err != nil || event.Seq == f.Until.Seq {
			return err
		}
	}
	return nil
}

type eventsCommand struct {
	Follow bool       `short:"f" help:"Wait for more."`
	After  events.Seq `placeholder:"SEQ" help:"Begin behind this event: give the last one seen to resume."`
	streamFlags
}

func (e eventsCommand) Run(c *call) error {
	if err := e.checkKinds(); err != nil {
		return err
	}
	return c.reading(func(s *source) error {
		nodes, devices, err := s.nodes(e.Node)
		if err != nil {
			return err
		}
		before, err := e.before(s)
		if err != nil {
			return err
		}
		return e.each(s, max(before, e.After), e.Follow, func(event events.Event) error {
			if nodes != nil && !history.Mentions(event, nodes, devices) || !e.admits(event) {
				return nil
			}
			event.Time = event.Time.Local()
			return printLine(c.out, event)
		})
	})
}
