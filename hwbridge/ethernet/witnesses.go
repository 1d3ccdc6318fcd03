package ethernet

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
)

// A new seed leaves so many ports on each of two links with a chance of one in four thousand million.
const witnessesPerLink = 16

// witnesses are the first ports that were said to leave by each link. Each sweep asks about them again.
type witnesses map[events.Name][]probe.Question

func (w witnesses) agree(r *reading) bool {
	for link, questions := range w {
		for _, q := range questions {
			exit := []probe.Exit{probe.Unknown}
			if r.Exits(q, exit) != nil || r.nameOf(exit[0]) != link {
				return false
			}
		}
	}
	return true
}

// witnessed is a reading whose answers leave witnesses.
type witnessed struct {
	*reading
	witnesses witnesses
}

func (w witnessed) Exits(q probe.Question, exits []probe.Exit) error {
	if err := w.reading.Exits(q, exits); err != nil {
		return err
	}
	for i, exit := range exits {
		if link := w.nameOf(exit); len(w.witnesses[link]) < witnessesPerLink {
			witness := probe.Question{Pair: q.Pair, In: q.In, Ports: []events.UDPPort{q.Ports[i]}}
			w.witnesses[link] = append(w.witnesses[link], witness)
		}
	}
	return nil
}
