package events

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// Head is a place in a log. Kept outside it, it reveals a lost tail, which leaves no gap.
type Head struct {
	Seq Seq `json:"seq"`
	Sum Sum `json:"sum"`
}

// CutOff is the Damage of a log that once reached this head, and now ends before it.
func (h Head) CutOff(last Seq) *Damage {
	return &Damage{last + 1, fmt.Sprintf("was once stored and is missing: the log reached event %d, and its tail is cut off", h.Seq)}
}

// Holds returns a Damage unless the log has this head. Every log holds the zero Head.
func (l *Log) Holds(ctx context.Context, head Head) error {
	if head.Seq == 0 {
		return nil
	}
	m, err := l.get(ctx, head.Seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		last, err := l.Last(ctx)
		if err != nil {
			return err
		}
		return head.CutOff(min(last, head.Seq-1))
	}
	if err == nil && m.sum != head.Sum {
		return &Damage{head.Seq, "is not the one that was stored"}
	}
	return err
}

// Verify reads every message without decoding it, and returns the first Damage.
func (l *Log) Verify(ctx context.Context) error {
	last, err := l.Last(ctx)
	if err != nil {
		return err
	}
	return l.scan(ctx, 0, last, func(entry) error { return nil })
}

// Damaged returns the same log, known from outside to be damaged. What lies before the damage can be read, and
// any reading that goes further ends with it.
func (l *Log) Damaged(damage *Damage) *Log {
	damaged := *l
	damaged.damage = damage
	return &damaged
}

// SoundPart reads the whole log. If that is damaged, it returns the first Damage, and a log whose Last is the last
// whole event before it.
func (l *Log) SoundPart(ctx context.Context) (*Log, *Damage, error) {
	var end Seq
	for event, err := range l.History(ctx, 0) {
		if damage, ok := errors.AsType[*Damage](err); ok {
			sound := l.Damaged(damage)
			sound.end = &end
			return sound, damage, nil
		} else if err != nil {
			return nil, nil, err
		}
		end = event.Seq
	}
	return l, nil, nil
}

// A Keeper looks after the disk of the process that appends.
type Keeper interface {
	// MakeRoom is called before each try to append so many bytes. After an error it is called again.
	MakeRoom(bytes int) error
	// Stored is told of each event before Append returns or a reader gets it, and so of some more than once.
	Stored(Head)
}

// KeptBy returns the same log, with a Keeper.
func (l *Log) KeptBy(keeper Keeper) *Log {
	kept := *l
	kept.keeper = keeper
	return &kept
}

type nobodyKeeps struct{}

func (nobodyKeeps) MakeRoom(int) error { return nil }
func (nobodyKeeps) Stored(Head)        {}
