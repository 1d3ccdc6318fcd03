package history

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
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
	r.flows.expect(event, changes)
	step := stepOf(c.state, event, changes)
	c.state.Apply(event)
	noticed := r.flows.retrace(event, len(r.shown))
	if event.Kind == events.KindConnections && !noticed { // others opened and closed meanwhile
		return closed
	}
	r.Timeline, r.shown = append(r.Timeline, step), append(r.shown, len(r.shown))
	r.Last, r.Ended, r.Changes = event.Seq, event.When(), append(r.Changes, changes...)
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
		closed.Open, closed.left.flows = false, closed.flows.broken()
	}
	return closed
}

func linkChanges(s *ethernet.State, seen *events.Ethernet) (changes []Change) {
	hasOtherLinks := func(facts events.EthernetSwitch) bool {
		old := s.Switches[facts.Name]
		return old == nil || !reflect.DeepEqual(old.Links, facts.Links)
	}
	if !seen.Imported && len(seen.Gone) == 0 && !slices.ContainsFunc(seen.Switches, hasOtherLinks) {
		return nil // and no Wiring is built
	}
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

// EthernetPlaces returns what a place stands for in Involves, or nil if it is no Ethernet device: a host stands for the
// links to which it is attached.
func EthernetPlaces(s *projector.State, place string) []string {
	device, _, _ := strings.Cut(place, ":")
	if s.Ethernet.Switches[events.Name(strings.ToLower(device))] != nil {
		return []string{place}
	}
	addresses, err := ethernet.RailsOf(s.Ethernet, place)
	if err != nil {
		return nil
	}
	links, wiring := []string{}, s.Ethernet.Wiring()
	for _, address := range addresses {
		if link, attached := wiring.Attachment(address); attached {
			links = append(links, link.String())
		}
	}
	return links
}

// Involves says whether an Ethernet incident changed one of some places, each SWITCH:LINK or any link of SWITCH.
func (i Incident) Involves(places []string) bool {
	fits := func(id NamedPort) bool {
		return slices.ContainsFunc(places, func(place string) bool {
			return strings.EqualFold(id.Name, place) || strings.EqualFold(string(id.device()), place)
		})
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
	case len(seen.Hosts) > 1:
		return fmt.Sprintf("the bridges of %v and %d more came or went", seen.Hosts[0].Name, len(seen.Hosts)-1)
	case len(seen.Hosts) > 0 && !seen.Hosts[0].Unheard.IsZero():
		return fmt.Sprintf("the bridge of %v was no longer heard", seen.Hosts[0].Name)
	case len(seen.Hosts) > 0:
		return fmt.Sprintf("%v reported its address", seen.Hosts[0].Name)
	}
	return "nothing had changed"
}

// describeConnections takes a batch that the state does not have yet.
func describeConnections(s *ethernet.State, batch *events.Connections) string {
	var opened, rerouted, confirmed int
	for _, c := range batch.Open {
		switch flow := s.Connection(c.ConnectionKey); {
		case flow == nil:
			opened++
		case reroutes(s, flow, c):
			rerouted++
		default:
			confirmed++
		}
	}
	var told []string
	for i, n := range []int{rerouted, opened, confirmed, len(batch.Closed)} {
		if n > 0 {
			what := []string{" measured on another path", " opened", " confirmed", " closed"}[i]
			told = append(told, english.Plural(n, "connection was", "connections were")+what)
		}
	}
	const most = 3
	var jobs []string
	for _, job := range slices.Sorted(maps.Keys(jobsOf(s, batch))) {
		jobs = append(jobs, job.String())
	}
	kind := english.PluralWord(len(jobs), "job", "jobs")
	if len(jobs) > most {
		jobs = append(jobs[:most:most], fmt.Sprintf("%d more", len(jobs)-most))
	}
	if len(jobs) == 0 {
		return "no connection had changed"
	}
	return fmt.Sprintf("%s, in %s %s", strings.Join(told, ", "), kind, english.WordSeries(jobs, "and"))
}

// reroutes says whether news of an open connection is that its port leads elsewhere.
func reroutes(s *ethernet.State, flow *ethernet.Flow, news events.OpenConnection) bool {
	was, is := s.Course(flow), news.InUse
	if is.Port == 0 || is == (events.Course{Port: news.Planned.Port}) {
		is = news.Planned
	}
	return was.Port == is.Port && was.Path != is.Path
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
