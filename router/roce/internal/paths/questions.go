package paths

import (
	"iter"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
)

// Times, in calls of Tick.
const (
	retryTicks = 10  // between questions to a switch that does not answer
	alarmTicks = 50  // until that is told, which a restart must not cause
	idleTicks  = 100 // between questions to a switch of which nothing needs asking
)

// A walk asks one switch after another.
type walk interface {
	// next fills in a question and returns for whom it is, or noSwitch when there is no more to ask.
	next(q *probe.Question) Switch
	// hear takes a link for each port of that question.
	hear(exits []Link)
	// unanswered is called instead if the switch has no bridge that answers.
	unanswered(why events.Unplanned)
	finish()
}

type task struct {
	walk
	flow     *Flow
	urgent   bool
	question probe.Question
}

func (t *task) cancelled() bool { return t.flow.task != t }

// Questions queues what is to be asked of each switch. A switch has one message at a time, so that they grow with the
// demand, and one that hangs holds up only the tasks that need it.
type Questions struct {
	graph *graph
	lines []line   // by switch
	ready []Switch // that may have something to be sent
	ticks int

	urgent, background int // tasks
	exits              []Link
}

type line struct {
	urgent, background []*task
	sent               []*task
	ports              int // of those
	awaited, listed    bool
	ping               bool

	unresponsive bool
	since        int // the tick at which it became so
	trialEnds    int // it has answered only a ping since; a failure before this tick is part of the same outage
	reply        probe.Reply
	links        []Link // by exit
}

// Urgent returns how many tasks a program is waiting for.
func (q *Questions) Urgent() int { return q.urgent }

// Background returns how many others there are.
func (q *Questions) Background() int { return q.background }

func (q *Questions) rewired() {
	q.lines = append(q.lines, make([]line, len(q.graph.switches)-len(q.lines))...)
	for i := range q.lines {
		if q.graph.switches[i].changed == q.graph.generation {
			q.lines[i].unresponsive = false
		}
	}
}

func (q *Questions) start(t *task) {
	t.flow.task = t
	q.count(t, +1)
	q.advance(t)
}

func (q *Questions) cancel(f *Flow) {
	if f.task != nil {
		q.count(f.task, -1)
		f.task = nil
	}
}

func (q *Questions) count(t *task, by int) {
	if t.urgent {
		q.urgent += by
	} else {
		q.background += by
	}
}

func (q *Questions) advance(t *task) {
	for sw := t.next(&t.question); sw != noSwitch; sw = t.next(&t.question) {
		switch l := &q.lines[sw]; {
		case !q.graph.takesQuestions(sw):
			t.unanswered(events.NoSample)
		case l.unresponsive:
			t.unanswered(events.NoAnswer)
		case t.urgent:
			l.urgent = append(l.urgent, t)
			q.list(sw)
			return
		default:
			l.background = append(l.background, t)
			q.list(sw)
			return
		}
	}
	q.cancel(t.flow)
	t.finish()
}

func (q *Questions) list(sw Switch) {
	if l := &q.lines[sw]; !l.listed && !l.awaited {
		l.listed, q.ready = true, append(q.ready, sw)
	}
}

// Messages yields what is to be sent now. Each must be followed, some time, by a call of Answered.
func (q *Questions) Messages() iter.Seq2[events.Name, []byte] {
	return func(yield func(events.Name, []byte) bool) {
		for len(q.ready) > 0 {
			sw := q.ready[0]
			q.ready = q.ready[1:]
			message, some := q.lines[sw].compose()
			if some && !yield(q.graph.switches[sw].name, message) {
				return
			}
		}
	}
}

func (l *line) compose() (message []byte, some bool) {
	l.sent, l.ports = nil, 0
	l.urgent = l.take(l.urgent)
	l.background = l.take(l.background)
	message = make([]byte, 0, 2*l.ports+32*len(l.sent))
	for _, t := range l.sent {
		message = t.question.Append(message)
	}
	l.awaited = l.ping || len(l.sent) > 0
	l.listed, l.ping = false, false
	return message, l.awaited
}

func (l *line) take(queue []*task) (rest []*task) {
	for ; len(queue) > 0 && l.ports+len(queue[0].question.Ports) <= probe.MostPorts; queue = queue[1:] {
		if t := queue[0]; !t.cancelled() {
			l.sent, l.ports = append(l.sent, t), l.ports+len(t.question.Ports)
		}
		queue[0] = nil
	}
	return queue
}

// Answered takes a switch's answer to its message, which is nil if there was none.
func (q *Questions) Answered(name events.Name, answer []byte) {
	sw := q.graph.numbers[name]
	l := &q.lines[sw]
	sent := l.sent
	l.sent, l.awaited = nil, false
	otherLinks, err := l.reply.Read(answer, l.ports)
	if err != nil {
		q.giveUp(l, sent)
		return
	}
	if otherLinks {
		l.links = l.links[:0]
		for _, link := range l.reply.Links {
			l.links = append(l.links, q.graph.link(sw, link))
		}
	}
	if l.unresponsive {
		q.graph.generation++
		l.unresponsive, q.graph.switches[sw].changed = false, q.graph.generation
		l.trialEnds = q.ticks + retryTicks
	}
	if l.ports > 0 {
		l.trialEnds = 0
	}
	q.list(sw)
	exits := l.reply.Exits
	for _, t := range sent {
		own := exits[:len(t.question.Ports)]
		exits = exits[len(own):]
		if !t.cancelled() {
			t.hear(q.linksOf(l, own))
			q.advance(t)
		}
	}
}

func (q *Questions) linksOf(l *line, exits []probe.Exit) []Link {
	q.exits = resize(q.exits, len(exits))
	for i, exit := range exits {
		switch {
		case exit == probe.NoRoute:
			q.exits[i] = NoLink
		case int(exit) > len(l.links):
			q.exits[i] = unmeasured
		default:
			q.exits[i] = l.links[exit-1]
		}
	}
	return q.exits
}

func (q *Questions) giveUp(l *line, sent []*task) {
	if !l.unresponsive && q.ticks >= l.trialEnds {
		l.since = q.ticks
	}
	l.unresponsive = true
	waiting := slices.Concat(sent, l.urgent, l.background)
	l.urgent, l.background = nil, nil
	for _, t := range waiting {
		if !t.cancelled() {
			t.unanswered(events.NoAnswer)
			q.advance(t)
		}
	}
}

// Tick is to be called ten times a second.
func (q *Questions) Tick() {
	q.ticks++
	for i := range q.lines {
		l := &q.lines[i]
		due := l.unresponsive && (q.ticks-l.since)%retryTicks == 1 || (q.ticks+i)%idleTicks == 0
		if due && q.graph.takesQuestions(Switch(i)) {
			l.ping = true
			q.list(Switch(i))
		}
	}
}

// outage returns for how many ticks the switch has failed, or 0 if that is over.
func (l *line) outage(now int) int {
	switch {
	case l.unresponsive:
		return now - l.since
	case now < l.trialEnds:
		return l.trialEnds - retryTicks - l.since
	}
	return 0
}

// Unresponsive returns the switches that have not answered for some seconds, in order.
func (q *Questions) Unresponsive() (names []events.Name) {
	for i := range q.lines {
		l := &q.lines[i]
		if l.outage(q.ticks) >= alarmTicks && q.graph.takesQuestions(Switch(i)) {
			names = append(names, q.graph.switches[i].name)
		}
	}
	slices.Sort(names)
	return names
}
