package api

import (
	"context"
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/store"
)

// Why traces an event, or a switch's LFT entries for a destination, back to the trap or the operator.
var Why = query("why", why)

// WhyRequest has an event, or else a switch and a destination.
type WhyRequest struct {
	Event       events.Seq     `json:"event,omitzero"`
	Switch      string         `json:"switch,omitzero"`
	Destination string         `json:"destination,omitzero"` // a node or a LID
	At          projector.When `json:"at,omitzero"`
}

// A Chain is the causes of one event or entry.
type Chain struct {
	Entry string         `json:"entry,omitzero"`
	Steps []history.Step `json:"steps"` // the first cause first
}

func why(ctx context.Context, s *Service, r WhyRequest) ([]Chain, error) {
	if r.Event == 0 {
		return whyEntries(ctx, s, r)
	}
	if r != (WhyRequest{Event: r.Event}) {
		return nil, errors.New("give an event's number alone, or a switch and a destination")
	}
	last, err := s.Log.Last(ctx)
	if err != nil {
		return nil, err
	}
	if err := (projector.When{Seq: r.Event}).Within(last); err != nil {
		return nil, err
	}
	found, err := chain(ctx, s, "", r.Event)
	return []Chain{found}, err
}

func whyEntries(ctx context.Context, s *Service, r WhyRequest) (found []Chain, err error) {
	state, err := s.fabricAt(ctx, r.At)
	if err != nil {
		return nil, err
	}
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := history.Entries(state, known, r.Switch, r.Destination)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		seq, err := s.Projection.Written(ctx, store.Entry{Switch: entry.Switch, LID: entry.LID, At: state.Seq})
		if err != nil {
			return nil, err
		}
		one, err := chain(ctx, s, entry.Text, seq)
		if err != nil {
			return nil, err
		}
		found = append(found, one)
	}
	return found, nil
}

func chain(ctx context.Context, s *Service, entry string, seq events.Seq) (Chain, error) {
	steps, err := history.Why(pastOf(ctx, s), seq)
	for n := range steps {
		steps[n].Time = steps[n].Time.Local()
	}
	return Chain{entry, append([]history.Step{}, steps...)}, err
}
