package client

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// Forever is the last sequence of a Scan that waits for new events until its context ends.
const Forever = wire.Seq(math.MaxUint64)

// Scan yields the events after one sequence and up to another, checked and joined but not decoded. One that is
// stored in parts comes whole if any part lies between the two. Nothing follows an error.
func (c Client) Scan(ctx context.Context, after, last wire.Seq) iter.Seq2[wire.Entry, error] {
	return func(yield func(wire.Entry, error) bool) {
		if c.Damage != nil && min(after, last) >= c.Damage.Seq {
			yield(wire.Entry{}, c.Damage)
			return
		}
		if after >= last {
			return
		}
		err := c.scanFrom(ctx, after, last, func(entry wire.Entry) bool {
			outside := entry.Seq <= after || entry.Messages[0].Seq > last // read for a neighbour that has parts
			return outside || yield(entry, nil)
		})
		if err != nil {
			yield(wire.Entry{}, err)
		}
	}
}

func (c Client) scanFrom(ctx context.Context, after, last wire.Seq, yield func(wire.Entry) bool) error {
	messages, chain := &reader{live: cursor{client: c, next: after + 1}}, wire.NewChain(c.Fabric, after)
	defer messages.close()
	for chain.Last() < last || chain.InParts() {
		if c.Damage != nil && chain.Last()+1 >= c.Damage.Seq {
			return c.Damage
		}
		var done []wire.Entry
		m, err := messages.read(ctx, last != Forever || chain.InParts()) // parts are stored together
		switch {
		case errors.Is(err, ErrOutage) && last == Forever:
			continue
		case errors.As(err, new(*wire.Damage)) && chain.InParts():
			done, err = chain.End()
		case err != nil:
		case m.Seq == after+1 && m.Part > 1 && wire.Seq(m.Part) <= m.Seq: // after lies inside an event
			messages.close()
			return c.scanFrom(ctx, m.Seq-wire.Seq(m.Part), last, yield)
		default:
			done, err = chain.Add(m)
		}
		if err != nil {
			return err
		}
		for i, entry := range done {
			done[i] = wire.Entry{} // a reader may take long over a large event, and need only its body
			if !yield(entry) {
				return nil
			}
		}
	}
	return nil
}
