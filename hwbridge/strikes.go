package hwbridge

import (
	"maps"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// A port that answers but will not obey would fail every plan. After some strikes it counts as silent for
// a while, so that the rest of the fabric converges. Port 0 stands for its whole switch.
const (
	mostStrikes = 3
	barredFor   = time.Minute
)

type strikes map[events.PortID]strike

type strike struct {
	count int
	until time.Time
}

// add counts a failure, and says whether the port is now barred.
func (s strikes) add(p *port, now time.Time) bool {
	record := s[p.end()]
	record.count++
	if record.count >= mostStrikes {
		record.until = now.Add(barredFor)
	}
	s[p.end()] = record
	return record.count >= mostStrikes
}

// bars says whether the cable between two ports must stay out of use.
func (s strikes) bars(a, b *port, now time.Time) bool {
	for _, p := range []*port{a, b, a.addressed(), b.addressed()} {
		if now.Before(s[p.end()].until) {
			return true
		}
	}
	return false
}

// forgive forgets all but the ports that are barred, once a plan has gone through.
func (s strikes) forgive(now time.Time) {
	maps.DeleteFunc(s, func(_ events.PortID, record strike) bool { return !now.Before(record.until) })
}
