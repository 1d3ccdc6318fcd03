package wire

import (
	"fmt"
	"time"
)

// An Entry is an event that is not yet decoded, and the messages that it is stored as.
type Entry struct {
	Seq Seq // of its last message, as is Sum
	Sum Sum
	Header
	Data     []byte
	Logged   time.Time
	Flaw     string
	Messages []Message
}

// A Chain checks that messages follow each other as they were written, and joins them into events. What is wrong
// with a manager's messages is Damage. No other writer's mistake may stop the manager, so that is only a flaw.
type Chain struct {
	fabric Fabric
	last   Seq
	whole  bool // it began at the log's first message, so each author's first is known too
	heads  map[Author]Sum
	parts  []Message // of an event that has more
	flaw   string    // of that event
}

// NewChain returns a chain that expects the message after a sequence.
func NewChain(fabric Fabric, after Seq) *Chain {
	return &Chain{fabric: fabric, last: after, whole: after == 0, heads: map[Author]Sum{}}
}

// Last returns the sequence of the latest message.
func (c *Chain) Last() Seq { return c.last }

// Add takes the next message, and returns the events that are complete with it.
func (c *Chain) Add(m Message) (done []Entry, err error) {
	if m.Seq != c.last+1 {
		return nil, &Damage{c.last + 1, "is missing"}
	}
	if c.InParts() && (m.Author != c.parts[0].Author || m.Parts != c.parts[0].Parts || m.Part != len(c.parts)+1) {
		done, err = c.End()
		if err != nil {
			return nil, &Damage{m.Seq, "interrupts an event that has several parts"}
		}
	}
	head, seen := c.heads[m.Author]
	if (seen || c.whole) && m.Author != ByNobody && head != m.Prev {
		c.flaw = fmt.Sprintf("does not follow the last by %q: an earlier event was changed or lost", m.Author)
		// No loss makes a message claim to be the first, or come twice: that is a careless writer.
		if IsManager(m.Author) && m.Prev != "" && m.Sum != head {
			return nil, &Damage{m.Seq, c.flaw}
		}
	}
	c.last, c.heads[m.Author], c.parts = m.Seq, m.Sum, append(c.parts, m)
	var next Entry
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

// InParts says whether an event has begun, and has more parts.
func (c *Chain) InParts() bool { return len(c.parts) > 0 }

// End is told that no more parts come.
func (c *Chain) End() ([]Entry, error) {
	if !c.InParts() {
		return nil, nil
	}
	rejected, err := c.reject("lacks the parts behind it")
	if err != nil {
		return nil, &Damage{c.last + 1, "is missing: the event before it has more parts"}
	}
	return []Entry{rejected}, nil
}

func (c *Chain) complete() (Entry, error) {
	pieces := make([][]byte, len(c.parts))
	for i, m := range c.parts {
		pieces[i] = m.Data
	}
	data, err := join(pieces)
	if err != nil {
		return c.reject(fmt.Sprintf("has a bad part: %v", err))
	}
	return c.take(c.parts[len(c.parts)-1].Header, data), nil
}

// reject makes a Stray of parts that are no event.
func (c *Chain) reject(problem string) (Entry, error) {
	m := c.parts[len(c.parts)-1]
	if IsManager(m.Author) {
		return Entry{}, &Damage{m.Seq, problem}
	}
	return c.take(stray(c.fabric.Subject(m.Author, m.Kind), problem, m.Time, m.Raw)), nil
}

func (c *Chain) take(header Header, data []byte) Entry {
	m := c.parts[len(c.parts)-1]
	taken := Entry{Seq: m.Seq, Sum: m.Sum, Header: header, Data: data, Logged: m.Logged}
	taken.Messages, taken.Flaw = c.parts, c.flaw
	c.parts, c.flaw = nil, ""
	return taken
}
