package stream

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
)

// Head is a place in a log. Kept outside it, it reveals a lost tail, which leaves no gap.
type Head struct {
	Seq events.Seq `json:"seq"`
	Sum events.Sum `json:"sum"`
}

// CutOff is the Damage of a log that once reached this head, and now ends before it.
func (h Head) CutOff(last events.Seq) *events.Damage {
	const problem = "was once stored and is missing: the log reached event %d, and its tail is cut off"
	return &events.Damage{Seq: last + 1, Problem: fmt.Sprintf(problem, h.Seq)}
}

// Holds returns a Damage unless the log has this head. Every log holds the zero Head.
func (l *Log) Holds(ctx context.Context, head Head) error {
	if head.Seq == 0 {
		return nil
	}
	m, err := l.client.Get(ctx, head.Seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		m, err = l.client.GetArchived(ctx, head.Seq)
	}
	if errors.As(err, new(*ArchiveError)) { // the log has come that far, and no more can be told
		return nil
	}
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		last, err := l.Last(ctx)
		if err != nil {
			return err
		}
		return head.CutOff(min(last, head.Seq-1))
	}
	if err == nil && m.Sum != head.Sum {
		return &events.Damage{Seq: head.Seq, Problem: "is not the one that was stored"}
	}
	return err
}

// Damaged returns the same log, known from outside to be damaged. What lies before the damage can be read, and
// any reading that goes further ends with it.
func (l *Log) Damaged(damage *events.Damage) *Log {
	damaged := *l
	damaged.client.Damage = damage
	return &damaged
}

// SoundPart reads the whole log. If that is damaged, it returns the first Damage, and a log whose Last is the last
// whole event before it.
func (l *Log) SoundPart(ctx context.Context) (*Log, *events.Damage, error) {
	var end events.Seq
	for event, err := range l.History(ctx, 0) {
		if damage, ok := errors.AsType[*events.Damage](err); ok {
			intact := l.Damaged(damage)
			intact.end = &end
			return intact, damage, nil
		}
		if err != nil {
			return nil, nil, err
		}
		end = event.Seq
	}
	return l, nil, nil
}

// Verify reads every message that is not archived, without decoding it, and returns the first Damage.
func (l *Log) Verify(ctx context.Context) error {
	last, err := l.Last(ctx)
	if err != nil {
		return err
	}
	archives, err := l.Archives(ctx)
	if err != nil {
		return err
	}
	for _, err := range l.client.Scan(ctx, archives.Last(), last) {
		if err != nil {
			return err
		}
	}
	return nil
}
