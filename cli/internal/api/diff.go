package api

import (
	"cmp"
	"context"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Diff compares the nodes, cables, LIDs and routes of two moments.
var Diff = query("diff", diff)

// DiffRequest has the two moments.
type DiffRequest struct {
	From projector.When `json:"from,omitzero"`
	To   projector.When `json:"to,omitzero"`
	At   projector.When `json:"at,omitzero"` // in the place of now
}

// DiffResult is the answer of Diff.
type DiffResult struct {
	From     AsOf              `json:"from"`
	To       AsOf              `json:"to"`
	Changes  []history.Change  `json:"changes"`
	Switches []history.Rewrite `json:"switches"`
	Entries  int               `json:"entries"`
	Lost     int               `json:"pairs_lost"`
	Moved    int               `json:"pairs_moved"`
}

func diff(ctx context.Context, s *Service, r DiffRequest) (DiffResult, error) {
	end, err := s.beginSearch(ctx)
	if err != nil {
		return DiffResult{}, err
	}
	defer end()
	from, err := s.fabricAt(ctx, cmp.Or(r.From, r.At))
	if err != nil {
		return DiffResult{}, err
	}
	to, err := s.fabricAt(ctx, cmp.Or(r.To, r.At))
	if err != nil {
		return DiffResult{}, err
	}
	before, after := history.FrameOf(from), history.FrameOf(to)
	impact := history.Measure([]history.Frame{before, after}, nil)
	return DiffResult{
		From: asOf(from).local(), To: asOf(to).local(),
		Changes:  append([]history.Change{}, history.CompareStates(from, to)...),
		Switches: history.Rewrites(before, after),
		Entries:  impact.Entries, Lost: impact.Lost, Moved: impact.Moved,
	}, nil
}
