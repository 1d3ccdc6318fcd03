package roce

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

const (
	mostPerEvent = 5000 // connections

	// Any user can open and close connections without end, and InfiniBand's repairs need the same disk. So a host has
	// this many logged at once, and then a few each second. They are all steered, and count as load.
	loggedAtOnce    = 1 << 15
	loggedPerSecond = 20
)

// A backlog is what the log has yet to hear of connections.
type backlog struct {
	changed []*connection
	closed  []events.ConnectionKey

	spent    map[events.Name]int // by host, of loggedAtOnce
	deferred []*connection       // since their hosts had spent all
	ticks    int
	kept     int // of changed, when the closed ones were last dropped
}

// touch queues a connection. While the log is away, the queue must not grow with those that come and go.
func (b *backlog) touch(c *connection) {
	if len(b.changed) > 2*b.kept+mostPerEvent {
		b.changed = slices.DeleteFunc(b.changed, func(c *connection) bool { return c.closed })
		b.kept = len(b.changed)
	}
	if !c.changed {
		c.changed, b.changed = true, append(b.changed, c)
	}
}

func (b *backlog) tick() {
	b.ticks++
	if b.ticks%ticksPerSecond != 0 {
		return
	}
	for host := range b.spent {
		b.spent[host] -= loggedPerSecond
		if b.spent[host] <= 0 {
			delete(b.spent, host)
		}
	}
	b.changed, b.deferred = append(b.changed, b.deferred...), nil
}

// news returns the next event for the log, or nil if that has all that is due.
func (b *backlog) news() *events.Connections {
	news := &events.Connections{}
	closed := min(len(b.closed), mostPerEvent)
	news.Closed, b.closed = b.closed[:closed:closed], b.closed[closed:]
	for ; len(b.changed) > 0 && closed+len(news.Open) < mostPerEvent; b.changed = b.changed[1:] {
		c := b.changed[0]
		c.changed, b.changed[0] = false, nil
		measuring := c.waiting != nil || c.inUse != 0 && c.inUse != c.Course.Port // it is queued again after that
		switch {
		case c.closed || measuring:
		case b.charge(c):
			c.logged, c.loggedPort, news.Open = true, c.inUse, append(news.Open, c.record())
		default:
			c.changed, b.deferred = true, append(b.deferred, c)
		}
	}
	if closed+len(news.Open) == 0 {
		return nil
	}
	return news
}

// charge says whether a connection may be logged now. What switches do to its path costs its host nothing, and nor
// does the first word of the port in use.
func (b *backlog) charge(c *connection) bool {
	if c.logged && (c.loggedPort == c.inUse || c.loggedPort == 0) {
		return true
	}
	if b.spent[c.key.Host] >= loggedAtOnce {
		return false
	}
	b.spent[c.key.Host]++
	return true
}
