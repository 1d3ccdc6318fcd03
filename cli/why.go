package cli

import (
	"fmt"
	"strconv"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/store"
)

type whyCommand struct {
	Subject string `arg:"" name:"event-or-switch" predictor:"node" help:"An event's sequence number, or a switch."`
	To      string `arg:"" optional:"" name:"destination" predictor:"node" help:"With a switch: the node or LID whose entry is meant."`
	atFlag
}

// A chain is the causes of one event or entry.
type chain struct {
	Entry string         `json:"entry,omitzero"`
	Steps []history.Step `json:"steps"` // the first cause first
}

type chains []chain

func (w whyCommand) Run(c *call) error {
	return c.reading(func(s *source) error {
		explain := w.event
		if w.To != "" {
			explain = w.entries
		}
		found, err := explain(s)
		if err != nil {
			return err
		}
		return c.show(found)
	})
}

func (w whyCommand) event(s *source) (chains, error) {
	seq, err := strconv.ParseUint(w.Subject, 10, 64)
	if err != nil || seq == 0 || w.At != (moment{}) {
		return nil, fmt.Errorf("give an event's number alone, or a switch and a destination: `fabricctl why %s HOST`", quoted(w.Subject))
	}
	last, err := s.Last(s.ctx)
	if err != nil {
		return nil, err
	}
	if err := (projector.When{Seq: events.Seq(seq)}).Within(last); err != nil {
		return nil, err
	}
	found, err := s.chain("", events.Seq(seq))
	return chains{found}, err
}

func (w whyCommand) entries(s *source) (found chains, err error) {
	state, err := s.fabricAt(w.At)
	if err != nil {
		return nil, err
	}
	known, err := s.known()
	if err != nil {
		return nil, err
	}
	entries, err := history.Entries(state, known, w.Subject, w.To)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		seq, err := writtenLookup.ask(s, store.Entry{Switch: entry.Switch, LID: entry.LID, At: state.Seq})
		if err != nil {
			return nil, err
		}
		one, err := s.chain(entry.Text, seq)
		if err != nil {
			return nil, err
		}
		found = append(found, one)
	}
	return found, nil
}

func (s *source) chain(entry string, seq events.Seq) (chain, error) {
	steps, err := history.Why(s, seq)
	for n := range steps {
		steps[n].Time = steps[n].Time.Local()
	}
	return chain{entry, append([]history.Step{}, steps...)}, err
}

func (found chains) write(s *sheet) {
	for n, one := range found {
		if n > 0 {
			s.line()
		}
		if one.Entry != "" {
			s.line(one.Entry)
		}
		if len(one.Steps) == 0 {
			s.line("That entry was never written.")
		} else {
			writeSteps(s, one.Steps)
		}
	}
}
