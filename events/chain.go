package events

import "fmt"

// An entry is an event that is not yet decoded, and the messages that it is stored as.
type entry struct {
	Event
	messages []message
}

// A chain checks that messages follow each other as they were written, and joins them into events. What is wrong
// with a manager's messages is Damage. No other writer's mistake may stop the manager, so that is only a flaw.
type chain struct {
	fabric Fabric
	last   Seq
	whole  bool // it began at the log's first message, so each author's first is known too
	heads  map[Author]Sum
	parts  []message // of an event that has more
	flaw   string    // of that event
}

func newChain(fabric Fabric, after Seq) *chain {
	return &chain{fabric: fabric, last: after, whole: after == 0, heads: map[Author]Sum{}}
}

// add takes the next message, and returns the events that are complete with it.
func (c *chain) add(m message) (done []entry, err error) {
	if m.seq != c.last+1 {
		return nil, &Damage{c.last + 1, "is missing"}
	}
	if c.open() && (m.Author != c.parts[0].Author || m.Parts != c.parts[0].Parts || m.Part != len(c.parts)+1) {
		done, err = c.end()
		if err != nil {
			return nil, &Damage{m.seq, "interrupts an event that has several parts"}
		}
	}
	if head, seen := c.heads[m.Author]; (seen || c.whole) && m.Author != byNobody && head != m.Prev {
		c.flaw = fmt.Sprintf("does not follow the last by %q: an earlier event was changed or lost", m.Author)
		// No loss makes a message claim to be the first, or come twice: that is a careless writer.
		if m.Author.manages() && m.Prev != "" && m.sum != head {
			return nil, &Damage{m.seq, c.flaw}
		}
	}
	c.last, c.heads[m.Author], c.parts = m.seq, m.sum, append(c.parts, m)
	var next entry
	switch {
	case m.Part > len(c.parts):
		next, err = c.reject("lacks the parts before it")
	case m.Part < m.Parts:
		return done, nil
	default:
		next, err = c.complete()
	}
	return append(done, next), err
}

// open says whether an event has begun, and has more parts.
func (c *chain) open() bool { return len(c.parts) > 0 }

// end is told that no more parts come.
func (c *chain) end() ([]entry, error) {
	if !c.open() {
		return nil, nil
	}
	rejected, err := c.reject("lacks the parts behind it")
	if err != nil {
		return nil, &Damage{c.last + 1, "is missing: the event before it has more parts"}
	}
	return []entry{rejected}, nil
}

func (c *chain) complete() (entry, error) {
	pieces := make([][]byte, len(c.parts))
	for i, m := range c.parts {
		pieces[i] = m.data
	}
	data, err := join(pieces)
	if err != nil {
		return c.reject(fmt.Sprintf("has a bad part: %v", err))
	}
	return c.take(c.parts[len(c.parts)-1].Header, data), nil
}

// reject makes a Stray of parts that are no event.
func (c *chain) reject(problem string) (entry, error) {
	m := c.parts[len(c.parts)-1]
	if m.Author.manages() {
		return entry{}, &Damage{m.seq, problem}
	}
	return c.take(stray(c.fabric.Subject(m.Author, m.Kind), problem, m.Time, m.raw)), nil
}

func (c *chain) take(header Header, data []byte) entry {
	m := c.parts[len(c.parts)-1]
	taken := entry{Event{Seq: m.seq, Header: header, Sum: m.sum, Data: data, Logged: m.logged, Flaw: c.flaw}, c.parts}
	c.parts, c.flaw = nil, ""
	return taken
}
