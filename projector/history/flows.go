package history

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// flowPaths follow, through an incident on Ethernet, the flows that had a port before it. Connections may be very
// many, so each is followed only from the first event that may touch it.
type flowPaths struct {
	state  *ethernet.State
	wiring *ethernet.Wiring
	names  ethernet.Names

	paths       []*flowPath // the registered flows first
	registered  int
	bySender    map[netip.Addr][]*flowPath // of the registered flows
	connections map[*ethernet.Flow]*flowPath
	expected    []*flowPath // that the next batch of connections has
}

type flowPath struct {
	events.Pair
	job         events.Name
	connection  bool
	first, last ethernet.Way
	turns       []int // the steps at which it was cut off, was back, was cut off…

	flow  *ethernet.Flow // which the fold changes, so measuring must not read it
	asked events.Seq     // the registration, unless it is a connection
}

func followFlows(s *ethernet.State) *flowPaths {
	f := &flowPaths{state: s, wiring: s.Wiring(), names: s.Names()}
	f.bySender, f.connections = map[netip.Addr][]*flowPath{}, map[*ethernet.Flow]*flowPath{}
	for flow := range s.Registered() {
		if flow.Takers == 0 {
			f.bySender[flow.From] = append(f.bySender[flow.From], f.follow(flow))
		}
	}
	f.registered = len(f.paths)
	return f
}

func (f *flowPaths) follow(flow *ethernet.Flow) *flowPath {
	if t := f.connections[flow]; t != nil {
		return t
	}
	way := f.wiring.Trace(flow)
	t := &flowPath{Pair: flow.Pair, job: flow.Job, connection: flow.Fixed(), first: way, last: way, flow: flow}
	t.asked, f.paths = f.state.Jobs[flow.Job].Asked, append(f.paths, t)
	if t.connection {
		f.connections[flow] = t
	}
	return t
}

// expect begins to follow the connections that the next event may touch.
func (f *flowPaths) expect(event events.Event, changes []Change) {
	f.expected = nil
	switch body := event.Body.(type) {
	case *events.Ethernet:
		if body.Imported || len(changes) > 0 {
			for _, flow := range f.connectionsAt(changes, body.Imported) {
				f.follow(flow)
			}
		}
	case *events.Connections:
		for _, key := range body.Closed {
			if t := f.connections[f.state.Connection(key)]; t != nil {
				f.expected = append(f.expected, t)
			}
		}
		for _, news := range body.Open {
			if flow := f.state.Connection(news.ConnectionKey); flow != nil && reroutes(f.state, flow, news) {
				f.expected = append(f.expected, f.follow(flow))
			}
		}
	}
}

// connectionsAt returns, in order, those that use the links of some changes, or all.
func (f *flowPaths) connectionsAt(changes []Change, all bool) (found []*ethernet.Flow) {
	changed := map[events.LinkEnd]bool{}
	for _, change := range changes {
		for _, id := range []NamedPort{change.At, change.Peer} {
			device, link, _ := strings.Cut(id.Name, ":")
			if plain, err := strconv.Unquote(link); err == nil {
				link = plain
			}
			changed[events.LinkEnd{Switch: events.Name(device), Link: events.Name(link)}] = id.Name != ""
			changed[events.LinkEnd{Switch: events.Name(device), Link: events.AnyLink}] = id.Name != ""
		}
	}
	uses := func(flow *ethernet.Flow) bool {
		for link := range f.state.Course(flow).Path.Links() {
			if changed[link] {
				return true
			}
		}
		first, _ := f.wiring.Attachment(flow.From)
		last, _ := f.wiring.Attachment(flow.To)
		return changed[first] || changed[last]
	}
	for _, job := range f.state.Jobs {
		for _, flow := range job.Connections {
			if all || uses(flow) {
				found = append(found, flow)
			}
		}
	}
	slices.SortFunc(found, func(a, b *ethernet.Flow) int { return a.Connection.Compare(b.Connection) })
	return found
}

// retrace traces those flows again that an event, which was just folded, may have touched, and says whether it did.
func (f *flowPaths) retrace(event events.Event, step int) (noticed bool) {
	paths := f.paths[:f.registered]
	switch body := event.Body.(type) {
	case *events.Ethernet:
		paths = nil
		if body.Imported || len(body.Switches)+len(body.Samples)+len(body.Gone) > 0 {
			paths, f.wiring = f.paths, f.state.Wiring()
		}
	case *events.Delivered:
		paths = f.bySender[body.Host]
	case *events.Connections:
		paths = f.expected
	}
	for _, t := range paths {
		way := t.first // once it has ended, nothing more happens to it
		if f.isOpen(t) {
			way = f.wiring.Trace(t.flow)
		} else if t.connection && t.last.Broke == "" {
			way = t.last
		}
		if (way.Broke == "") != (t.last.Broke == "") {
			t.turns = append(t.turns, step)
		}
		noticed = noticed || way.Broke != t.last.Broke || !slices.Equal(way.Hops, t.last.Hops)
		t.last = way
	}
	return noticed
}

func (f *flowPaths) isOpen(t *flowPath) bool {
	if t.connection {
		return !t.flow.Closed
	}
	job := f.state.Jobs[t.job]
	return job != nil && job.Asked == t.asked
}

// broken says whether any flow of a pair is cut off now. Of connections it has only the pairs that were followed.
func (f *flowPaths) broken() map[events.Pair]bool {
	broken, followed := map[events.Pair]bool{}, map[events.Pair]bool{}
	judge := func(flow *ethernet.Flow) { broken[flow.Pair] = broken[flow.Pair] || f.wiring.Trace(flow).Broke != "" }
	for flow := range f.state.Registered() {
		if flow.Takers == 0 {
			judge(flow)
		}
	}
	if len(f.connections) == 0 {
		return broken
	}
	for _, t := range f.connections {
		followed[t.Pair] = true
	}
	for _, job := range f.state.Jobs {
		for _, flow := range job.Connections {
			if followed[flow.Pair] {
				judge(flow)
			}
		}
	}
	return broken
}

// soFar returns a copy that can only be measured.
func (f *flowPaths) soFar() *flowPaths {
	copied := &flowPaths{names: f.names}
	for _, t := range f.paths {
		if t.noticed() {
			copied.paths = append(copied.paths, new(*t))
		}
	}
	return copied
}

// noticed says whether the flow worked before the incident, and was cut off or moved in it.
func (t *flowPath) noticed() bool {
	return t.first.Port != 0 && t.first.Broke == "" && (len(t.turns) > 0 || t.moved())
}

func (t *flowPath) cutOffAt(step int) bool {
	turns, _ := slices.BinarySearch(t.turns, step+1)
	return turns%2 == 1
}

func (t *flowPath) moved() bool {
	if t.connection && (t.first.Port != t.last.Port || t.first.Unknown != "" && len(t.turns) == 0) {
		return false // the log has only learnt more of it
	}
	return t.last.Broke == "" && (t.first.Port != t.last.Port || !slices.Equal(t.first.Hops, t.last.Hops))
}

// measure counts a pair of hosts once, whichever of its flows were hit.
func (f *flowPaths) measure(focus *Focus, steps int) Impact {
	impact := Impact{cutOff: make([]int, steps)}
	for _, paths := range f.touched(focus) {
		some := func(test func(*flowPath) bool) int {
			if slices.ContainsFunc(paths, test) {
				return 1
			}
			return 0
		}
		impact.Affected += some(func(t *flowPath) bool { return len(t.turns) > 0 })
		impact.Lost += some(func(t *flowPath) bool { return t.last.Broke != "" })
		impact.Moved += some((*flowPath).moved)
		for step := range steps {
			impact.cutOff[step] += some(func(t *flowPath) bool { return t.cutOffAt(step) })
		}
		for _, t := range paths {
			if t.first.Port != t.last.Port && !t.connection {
				impact.Entries++
			}
		}
		if len(impact.Examples) < mostExamples {
			from, to := f.names.Of(paths[0].From), f.names.Of(paths[0].To)
			impact.Examples = append(impact.Examples, Pair{NamedPort{Name: from}, NamedPort{Name: to}})
		}
	}
	return impact
}

// touched returns the flows in focus that were cut off or moved, by pair.
func (f *flowPaths) touched(focus *Focus) (pairs [][]*flowPath) {
	places := map[events.Pair]int{}
	for _, t := range f.paths {
		if !t.noticed() || !focus.hasFlow(t.job, t.Pair) {
			continue
		}
		if _, seen := places[t.Pair]; !seen {
			places[t.Pair], pairs = len(pairs), append(pairs, nil)
		}
		pairs[places[t.Pair]] = append(pairs[places[t.Pair]], t)
	}
	return pairs
}
