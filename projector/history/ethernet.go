package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A host whose bridge has died never takes its ports, and must not keep an incident open for ever.
const deliveryTimeout = 10 * time.Second

// applyEthernet folds an Ethernet event. An incident there runs from a link's change until the hosts have their
// new ports, beside any on InfiniBand.
func (c *Recorder) applyEthernet(event events.Event) (closed *Record) {
	s, changes := c.state.Ethernet, changesBy(c.state, event)
	if len(changes) > 0 && !s.AwaitsSteering() || c.overdue(event) {
		closed = c.closeEthernet()
	}
	if c.onEthernet == nil && len(changes) > 0 {
		incident := Incident{ID: event.Seq, Open: true, Ethernet: true, Began: event.When()}
		c.onEthernet = &Record{Incident: incident, flows: followFlows(s)}
		if event.Body.(*events.Ethernet).Imported {
			c.onEthernet.Earliest = s.Imported
		}
	}
	r := c.onEthernet
	if r == nil {
		c.state.Apply(event)
		return closed
	}
	r.note(c.state, event, changes)
	r.flows.retrace(event, len(r.shown))
	r.shown = append(r.shown, len(r.shown))
	if s.Converged() {
		return c.closeEthernet()
	}
	return closed
}

func (c *Recorder) overdue(event events.Event) bool {
	if c.onEthernet == nil || c.state.Ethernet.AwaitsSteering() {
		return false
	}
	return event.When().Sub(c.onEthernet.Ended) > deliveryTimeout
}

func (c *Recorder) closeEthernet() (closed *Record) {
	closed, c.onEthernet = c.onEthernet, nil
	if closed != nil {
		closed.Open, closed.left.flows = false, brokenFlows(c.state)
	}
	return closed
}

func linkChanges(s *ethernet.State, seen *events.Ethernet) (changes []Change) {
	for _, link := range s.LinkChanges(seen) {
		change := Change{What: WentDown, At: NamedPort{Name: link.Cable[0].String()}}
		if link.Up {
			change.What = CameUp
		}
		if far := link.Cable[1]; far.Switch != "" {
			change.Peer.Name = far.String()
		}
		changes = append(changes, change)
	}
	return changes
}

// device returns the switch of an Ethernet link.
func (e NamedPort) device() events.Name {
	name, _, _ := strings.Cut(e.Name, ":")
	return events.Name(name)
}

// Involves says whether an Ethernet incident changed SWITCH:LINK, or any link of SWITCH.
func (i Incident) Involves(place string) bool {
	fits := func(id NamedPort) bool {
		return strings.EqualFold(id.Name, place) || strings.EqualFold(string(id.device()), place)
	}
	return i.Ethernet && slices.ContainsFunc(i.Changes, func(c Change) bool { return fits(c.At) || fits(c.Peer) })
}

func describeEthernet(seen *events.Ethernet, changes []Change) string {
	switch {
	case len(changes) > 0:
		return Summarise(changes)
	case seen.Imported:
		return "a table was imported"
	case len(seen.Gone) > 0:
		return fmt.Sprintf("%v was forgotten", seen.Gone)
	case len(seen.Samples) > 0:
		pairs := english.Plural(len(seen.Samples), "pair", "pairs")
		return fmt.Sprintf("%v measured its hash for %s", seen.Samples[0].Switch, pairs)
	case len(seen.Switches) > 0:
		return fmt.Sprintf("%v reported its links", seen.Switches[0].Name)
	case len(seen.Hosts) > 0:
		return fmt.Sprintf("%v reported its address", seen.Hosts[0].Name)
	}
	return "nothing had changed"
}

func describeJob(job *events.Job) string {
	if len(job.Flows) == 0 {
		return fmt.Sprintf("job %v was ended %s", job.Name, byWhom(job.User, ""))
	}
	flows := english.Plural(len(job.Flows), "flow", "flows")
	return fmt.Sprintf("job %v was given %s %s", job.Name, flows, byWhom(job.User, ""))
}

func describeSteering(steering *events.Steering) string {
	if len(steering.Choices) == 0 {
		return "no port to change"
	}
	flows := english.Plural(len(steering.Choices), "flow was", "flows were")
	return fmt.Sprintf("%s steered, of which %s had another port before", flows, humanize.Comma(int64(steering.Moved)))
}
