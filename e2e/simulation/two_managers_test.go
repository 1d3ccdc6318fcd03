package simulation

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// A second is another real manager on the same log. It runs as a coroutine whenever the first one waits, so a seed
// still always runs the same way.
type second struct {
	*manager
	resume func() (time.Time, bool)
	yield  func(wakes time.Time) bool
	end    func()

	wakes time.Time
	ran   bool // since the clock moved, or the first manager did anything
	steps int  // since it last waited
}

// someSecondManager gives some seeds one, of a lower, the same or a higher priority.
func someSecondManager(w *world, random *rand.Rand) {
	if random.IntN(8) > 0 {
		return
	}
	w.has("two managers")
	at := pick(random, slices.DeleteFunc(w.cabledHosts(), func(id events.PortID) bool { return id.Node == w.at.Node }))
	addSecondManager(w, at, uint8(random.IntN(3)))
	if random.IntN(2) == 0 {
		w.second.stop(time.Second)
	}
}

// addSecondManager gives the first priority 1.
func addSecondManager(w *world, at events.PortID, priority uint8) {
	s := &second{manager: newManager(w, at, w.devices.AddSMPort(at))}
	w.second, w.priority, s.priority = s, 1, priority
	w.lease, s.lease = &lease{own: w.manager, other: s.manager}, &lease{own: s.manager, other: w.manager}
	s.resume, s.end = iter.Pull(s.run)
	w.wire.onSend = func() { s.ran = false }
	w.devices.SetSleep(w.sleep)
	w.start()
	s.start()
}

// ended unwinds the second manager's coroutine.
type ended struct{}

func (s *second) run(yield func(time.Time) bool) {
	defer func() {
		failure := recover()
		if failure != nil && failure != (ended{}) {
			panic(failure)
		}
	}()
	s.yield = yield
	for s.steps = 0; s.steps < maxSteps; s.steps++ {
		s.step()
	}
	s.world.fail("the second manager is busy for ever")
}

// sleep is a manager's wait. It may end early, when the other has done something.
func (w *world) sleep(until time.Time) {
	s, sleeper := w.second, w.running
	switch {
	case s == nil:
		w.now = until
	case sleeper == s.manager:
		s.steps = 0
		if !s.yield(until) {
			panic(ended{})
		}
	case !s.ran:
		w.running = s.manager
		s.wakes, s.ran = s.resume()
		w.running = sleeper
	case s.wakes.Before(until):
		w.now, s.ran = s.wakes, false
	default:
		w.now, s.ran = until, false
	}
}

// managers returns one or two.
func (w *world) managers() []*manager {
	if w.second == nil {
		return []*manager{w.manager}
	}
	return []*manager{w.manager, w.second.manager}
}

// leader returns the manager that writes to the log, or else the first.
func (w *world) leader() *manager {
	if w.second != nil && w.second.lease.held {
		return w.second.manager
	}
	return w.manager
}

// someHandover asks the master to hand over, if there are two managers.
func someHandover(w *world, _ *rand.Rand) {
	if w.second != nil {
		w.Append(w.now, 0, &events.Handover{})
	}
}

// endSecondManager leaves the fabric to the first.
func endSecondManager(w *world, _ *rand.Rand) {
	if w.second == nil {
		return
	}
	w.second.end()
	w.running = nil // which the end of its step has set
	w.second.crash(time.Hour)
	w.second, w.wire.onSend = nil, nil
}

// requireOneMaster holds at rest: the log has a master, and any other manager stands by. It may refuse to start
// only in a part of the fabric that the master has never seen.
func requireOneMaster(w *world) {
	if w.lease == nil {
		return
	}
	for _, m := range w.managers() {
		leads := m == w.leader()
		if m.stranger && !leads && !reachesLeader(w, m) {
			continue
		}
		if m.isDown() || m.isMaster() != leads || m.lease.held != leads {
			w.fail("the manager at %s is down: %t, master: %t, and holds the lease: %t",
				m.at, m.isDown(), m.isMaster(), m.lease.held)
		}
		if leads && m.lease.fenced {
			w.fail("the master at %s has lost the lease, and does not know", m.at)
		}
		if awaitsHandover(w, m) {
			w.fail("the manager at %s has the higher priority, and still stands by", m.at)
		}
	}
	if w.router.State().Topology.Origin != w.leader().at {
		w.fail("the log does not have the master at %s", w.leader().at)
	}
}

// awaitsHandover may hold for a whole sweep interval with nothing happening, if a trap was lost. After `handover`,
// the higher priority does not ask for the fabric back.
func awaitsHandover(w *world, m *manager) bool {
	outranks := m.priority > w.leader().priority && m.bridge.Gauges.Role() == mad.Standby
	isHandover := func(event events.Event) bool { return event.Kind == events.KindHandover }
	return outranks && reachesLeader(w, m) && !slices.ContainsFunc(w.log, isHandover)
}

func reachesLeader(w *world, m *manager) bool {
	cable := fabric.CableAt(w.cabling.Port(m.at))
	return w.leader().wire.port.Reachable([]fabric.Cable{cable})[cable]
}

// A lease is a manager's right to write to the log, as the server keeps it over NATS.
type lease struct {
	own, other   *manager
	held, fenced bool
}

func (l *lease) Held() bool      { return l.other.lease.held }
func (l *lease) End()            { l.held = false }
func (l *lease) Connected() bool { return true }

func (l *lease) Begin(context.Context) (events.Seq, error) {
	w := l.own.world
	if l.fenced {
		w.has("a change of master")
	}
	l.held, l.fenced = true, false
	_, err := l.own.Append(w.now, 0, &events.Claim{})
	l.other.lease.fenced = true
	w.restartRouter()
	return events.Seq(len(w.log)), err
}

func (l *lease) LastHeard(events.GUID) time.Time {
	if l.other.isDown() {
		return time.Time{}
	}
	return l.own.world.now
}

// Until a new master has told them, ports name the old one. If it took that for another SM's work, it would keep their
// PKeys, and undo what an operator has asked for meanwhile.
func TestANewMasterThatRestartsAtOnceKnowsItsOwnFabric(t *testing.T) {
	s := newStory(t, "")
	s.do("fabric", nil)
	w, at := s.w, s.node("host00005")
	addSecondManager(w, at, 0)
	defer endSecondManager(w, nil)
	w.rest(time.Second)
	s.do("add-members", []string{"host00001", "host00002", "host00003"})
	w.rest(sweep)
	wire := w.second.wire
	wire.onSend = func() {
		if w.router.State().Topology.Origin == at {
			wire.onSend = nil
			s.do("remove-members", []string{"host00003"})
			w.crashFor(0)
		}
	}
	w.stop(time.Hour)
	w.rest(time.Minute)
	s.do("talk", []string{"host00001", "host00002", "yes"})
	s.do("talk", []string{"host00001", "host00003", "no"})
}

// The master raises MulticastFDBTop after the other has read SwitchInfo, and stops before that has found all.
func TestANewMasterReadsAgainWhatTheLastWroteDuringItsDiscovery(t *testing.T) {
	s := newStory(t, "")
	s.do("fabric", nil)
	w := s.w
	addSecondManager(w, s.node("host00005"), 0)
	defer endSecondManager(w, nil)
	w.second.stop(5 * time.Second)
	w.rest(4 * time.Second)
	w.devices.Node(s.node("host00001").Node).SetDelay(600 * time.Millisecond)
	w.run(1300 * time.Millisecond)
	recordJoins(w, someGroup(0), events.FullMember, w.hostPorts()...)
	w.run(100 * time.Millisecond)
	if !w.isMaster() || w.second.isDown() || len(w.router.State().Multicast.Trees) == 0 {
		t.Fatal("the first manager has not written the MFTs while the second runs")
	}
	before := len(w.log)
	w.stop(time.Hour)
	w.rest(time.Minute)
	for _, event := range w.log[before:] {
		if seen, ok := event.Body.(*events.Observation); ok && len(seen.Branches) > 0 {
			t.Errorf("event %d has other MFTs than the switches: %v", event.Seq, seen.Branches)
		}
	}
	if !w.second.isMaster() {
		t.Error("the second manager has not taken over")
	}
}

// The second manager reads the first's port before that has IsSM, and hears no trap. It says "discovering", and is
// master by the time that the first acts on it. So the first takes the lease from a master. It ends before it writes.
func TestAMasterNoticesThatItHasLostTheLease(t *testing.T) {
	s := newStory(t, "")
	s.do("fabric", nil)
	w, slow := s.w, s.w.devices.Node(s.node("host00003").Node)
	addSecondManager(w, s.node("host00005"), 1)
	defer endSecondManager(w, nil)
	w.stop(time.Hour)
	w.rest(time.Second)
	w.second.wire.loseTraps = true
	w.second.stop(2 * time.Second)
	w.rest(time.Second)
	slow.SetDelay(20 * time.Millisecond)
	for sent := w.second.wire.sent; w.second.wire.sent == sent; {
		w.sleep(w.now.Add(time.Millisecond))
	}
	slow.SetDelay(0)
	w.start()
	onSend := w.wire.onSend
	w.wire.onSend = func() {
		onSend()
		if w.lease.held && w.second.isMaster() {
			w.crashFor(time.Hour)
		}
	}
	w.rest(time.Second)
	if !w.isDown() {
		t.Fatal("the managers have not both been master")
	}
	if !w.second.isMaster() || w.second.lease.fenced {
		t.Errorf("the second manager is master: %t, and fenced: %t", w.second.isMaster(), w.second.lease.fenced)
	}
}
