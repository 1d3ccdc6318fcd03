package server

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/store"
)

const (
	faultPause   = 250 * time.Millisecond // the least between two searches for faults
	faultRefresh = 10 * time.Second       // the most, since a cable becomes sound again by the clock
	faultShare   = 20                     // a search takes at most one part in so many of a processor
)

// publishFaults tells subscribers of each change until ctx ends, and first of the faults that are open. It follows
// the projection, for which no repair waits. A search reads the whole fabric, so there is none while nobody listens.
func (l *leaderTasks) publishFaults(ctx context.Context) {
	var published []faults.Fault
	var seen events.Seq
	var searched time.Time
	var unheard unheard
	for pause := faultPause; sleep(ctx, pause); {
		latest := unheard.renewed(ctx, l.projection) // first, or it could be later than a subscription
		if server := l.keeper.embedded; server != nil && !server.HasFaultSubscribers(l.keeper.fabric) {
			unheard = latest
			continue
		}
		if unheard.seq != 0 {
			published, unheard.seq, seen = unheard.faults(ctx, l.projection), 0, 0
		}
		found, began := published, time.Now()
		_ = l.projection.Await(ctx, func(state *projector.State) bool { // it never waits
			if state.Seq > seen || !atRest(state) || time.Since(searched) > faultRefresh {
				found, seen, searched = l.faults.Of(state, began), state.Seq, began
			}
			return true
		})
		pause = max(faultPause, faultShare*time.Since(began))
		for _, change := range faults.Changes(published, found, began.UTC()) {
			err := publishChange(l.keeper.conn, embedded.FaultSubject(l.keeper.fabric), change)
			if err != nil {
				l.logger.Warn("a fault was not published", "fault", change.Summary, "why", err)
			}
		}
		published = found
	}
}

// atRest holds always where there is only Ethernet, whose faults no repair hides.
func atRest(state *projector.State) bool {
	return state.AtRest() || state.LastObservation() == 0 && !state.Ethernet.Empty()
}

// unheard is the latest moment at which the fabric was at rest and nobody listened. A subscriber hears of all that
// has changed since.
type unheard struct {
	seq events.Seq
	at  time.Time
}

func (u unheard) renewed(ctx context.Context, projection *store.Projection) unheard {
	_ = projection.Await(ctx, func(state *projector.State) bool { // it never waits
		if atRest(state) {
			u = unheard{state.Seq, time.Now()}
		}
		return true
	})
	return u
}

// faults returns none if that state cannot be read, so that every open one is raised.
func (u unheard) faults(ctx context.Context, projection *store.Projection) (open []faults.Fault) {
	_ = projection.Read(ctx, projector.When{Seq: u.seq}, func(state *projector.State) {
		open = faults.Find(faults.Live(state, u.at))
	})
	return open
}

// publishChange leaves out the lists of a fault that has too many places for one message.
func publishChange(conn *nats.Conn, subject string, change faults.Change) error {
	publish := func() error {
		text, err := json.Marshal(change)
		if err != nil {
			return err
		}
		return conn.Publish(subject, text)
	}
	err := publish()
	if errors.Is(err, nats.ErrMaxPayload) {
		change.Places, change.Names, change.Hosts = nil, nil, nil
		return publish()
	}
	return err
}
