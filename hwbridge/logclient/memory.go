package logclient

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// Memory is a Log that hands each event back once, and keeps none.
type Memory struct {
	Last   events.Seq
	unread []events.Event
}

// Append gives an event the next sequence.
func (m *Memory) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	m.Last++
	header := events.Header{Kind: body.Kind(), Time: at, Cause: cause}
	m.unread = append(m.unread, events.Event{Seq: m.Last, Header: header, Body: body})
	return m.Last, nil
}

// Next never waits.
func (m *Memory) Next(time.Duration) (event events.Event, came bool, _ error) {
	came = len(m.unread) > 0
	if came {
		event, m.unread = m.unread[0], m.unread[1:]
	}
	return event, came, nil
}
