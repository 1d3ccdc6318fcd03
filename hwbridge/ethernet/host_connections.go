package ethernet

import (
	"context"
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// Connections are those that a host has open, and what the server has yet to hear of them.
// The methods are safe for concurrent use.
type Connections struct {
	asked, changed chan struct{} // these wake the bridge

	mu     sync.Mutex
	open   map[events.ConnectionID]*openConnection
	asks   []*openConnection
	inUse  []*openConnection
	closed []events.ConnectionID
	away   bool // the server is, and will get the whole set
}

type openConnection struct {
	ethernet.Connection
	answer chan events.UDPPort // while its ask is open
	known  bool                // it was answered or is in use, and so is part of the whole set
	unsent bool                // it is in inUse
}

func newConnections() *Connections {
	return &Connections{
		asked: make(chan struct{}, 1), changed: make(chan struct{}, 1), open: map[events.ConnectionID]*openConnection{},
	}
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// Ask returns the port that a new connection should take, or 0 if there is no answer before ctx ends.
// InUse or Close must follow.
func (s *Connections) Ask(ctx context.Context, c ethernet.Connection) events.UDPPort {
	select {
	case port := <-s.ask(c):
		return port
	case <-ctx.Done():
		return 0
	}
}

func (s *Connections) ask(c ethernet.Connection) <-chan events.UDPPort {
	answer, invalid := make(chan events.UDPPort, 1), CheckConnection(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	if invalid != nil || s.away || s.open[c.ID] != nil || len(s.open) >= MostConnections {
		close(answer)
		return answer
	}
	s.open[c.ID] = &openConnection{Connection: c, answer: answer}
	s.asks = append(s.asks, s.open[c.ID])
	signal(s.asked)
	return answer
}

// InUse says which port a connection really has. It does not wait.
func (s *Connections) InUse(c ethernet.Connection) {
	invalid := CheckConnection(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.open[c.ID]
	if invalid != nil || open == nil && len(s.open) >= MostConnections {
		return
	}
	if open == nil {
		open = &openConnection{}
		s.open[c.ID] = open
	}
	open.finishAsk(0)
	open.Connection, open.known = c, true
	if !s.away && !open.unsent {
		s.inUse, open.unsent = append(s.inUse, open), true
		signal(s.changed)
	}
}

// Close releases a connection. It does not wait.
func (s *Connections) Close(id events.ConnectionID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.open[id]
	if open == nil {
		return
	}
	open.finishAsk(0)
	open.unsent = false
	delete(s.open, id)
	if !s.away {
		s.closed = append(s.closed, id)
		signal(s.changed)
	}
}

func (c *openConnection) finishAsk(port events.UDPPort) {
	if c.answer != nil {
		c.answer <- port
		c.answer = nil
	}
}

// next takes what fits in one request off the queues, and returns with it the connections that ask.
func (s *Connections) next() (r HostRequest, asking []*openConnection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Closed = shift(&s.closed)
	if len(s.closed) == 0 { // or else an ID that is used again would be closed after it was opened
		for _, c := range shift(&s.inUse) {
			if c.unsent {
				r.InUse, c.unsent = append(r.InUse, c.Connection), false
			}
		}
		for _, c := range shift(&s.asks) {
			if c.answer != nil {
				r.Asks, asking = append(r.Asks, c.Connection), append(asking, c)
			}
		}
	}
	if len(s.closed)+len(s.inUse)+len(s.asks) > 0 {
		signal(s.asked)
	}
	return r, asking
}

// shift takes as much from the front of a queue as one request may have.
func shift[T any](queue *[]T) (front []T) {
	n := min(len(*queue), MostPerRequest)
	front, *queue = (*queue)[:n], (*queue)[n:]
	if len(*queue) == 0 {
		*queue = nil
	}
	return front
}

// answer hands out the ports of a request's asks.
func (s *Connections) answer(asking []*openConnection, ports []events.UDPPort) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, c := range asking {
		if c.answer != nil && ports[i] >= events.FirstUDPPort {
			c.Port, c.known = ports[i], true
			c.finishAsk(c.Port)
		}
		c.finishAsk(0)
	}
}

// askAgain puts back the asks of a request that was not taken.
func (s *Connections) askAgain(asking []*openConnection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asks = append(asking, s.asks...)
	signal(s.asked)
}

// whole returns the set to which all that is queued from now on is a change.
func (s *Connections) whole() (all []ethernet.Connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.open {
		c.unsent = false
		if c.known {
			all = append(all, c.Connection)
		}
	}
	s.inUse, s.closed, s.away = nil, nil, false
	return all
}

// setAway lets every ask go ahead unchanged, at once, until whole is called.
func (s *Connections) setAway() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.asks {
		c.finishAsk(0)
	}
	s.asks, s.inUse, s.closed, s.away = nil, nil, nil, true
}
