package roce

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

const (
	ticksPerSecond = 10
	tick           = time.Second / ticksPerSecond

	// A program may wait for a switch's answer, and should still get a port by another switch.
	questionTimeout = 500 * time.Millisecond

	// One failure is told by several bridges, and a port chosen on some of their reports may have to change again.
	// So a steering waits for the reports to pause for a tick, but not for ever.
	maxPause = 3 * time.Second

	// Writing takes the processors from programs that wait, so while many do, it is done only once a second.
	manyWaiting = 500
	busyWriting = time.Second

	gatherPerWaiting = 6 * time.Microsecond
)

// ErrStopped means that Serve has ended. The next router must be told all again.
var ErrStopped = errors.New("the router of source ports has stopped")

// Ask puts a message of package probe to a switch's bridge, and returns its answer.
type Ask func(ctx context.Context, sw events.Name, question []byte) ([]byte, error)

// Router chooses source ports, for one run of Serve. It answers hosts from memory, and tells the log afterwards.
type Router struct {
	ask     Ask
	logger  *slog.Logger
	inputs  chan func(*loop) // from hosts, switches and the log
	stopped chan struct{}
}

// NewRouter returns a router that measures paths by asking.
func NewRouter(ask Ask, logger *slog.Logger) *Router {
	const queued = 4096
	return &Router{ask, logger, make(chan func(*loop), queued), make(chan struct{})}
}

// Report takes what a host tells, and returns a port for each of its asks, or 0 to go ahead unchanged. A connection
// that is malformed or past a limit is passed over. It is safe to repeat, and for concurrent use.
func (r *Router) Report(ctx context.Context, host events.Name, report ethernet.HostReport) ([]events.UDPPort, error) {
	if err := host.Validate(); err != nil {
		return nil, err
	}
	if max(len(report.Asks), len(report.InUse), len(report.Closed)) > ethernet.MostPerHost {
		return nil, fmt.Errorf("a host may tell of %d connections at once", ethernet.MostPerHost)
	}
	answer := make(chan []events.UDPPort, 1)
	r.post(ctx, func(l *loop) {
		l.refresh()
		l.planner.connections.report(host, report, func(ports []events.UDPPort) { answer <- ports })
	})
	select {
	case ports := <-answer:
		return ports, nil
	case <-r.stopped:
		return nil, ErrStopped
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (r *Router) post(ctx context.Context, input func(*loop)) {
	select {
	case r.inputs <- input:
	case <-r.stopped:
	case <-ctx.Done():
	}
}

// Serve takes over a state that has a log's events up to a sequence, and routes until ctx ends.
func (r *Router) Serve(ctx context.Context, log *stream.Log, state *ethernet.State, seq events.Seq) error {
	defer close(r.stopped)
	writer, err := log.Writer(ctx, events.ByRoCE)
	if err != nil {
		return err
	}
	// The router before may have written until now. From here on all connections are this one's own.
	for event, err := range log.Only(ethernet.Kinds...).History(ctx, seq) {
		if err != nil {
			return err
		}
		seq = event.Seq
		state.Apply(event)
	}
	group, ctx := errgroup.WithContext(ctx)
	l := &loop{router: r, planner: newPlanner(state, seq), ctx: ctx, group: group, writer: writer}
	group.Go(func() error { return r.follow(ctx, log, seq) })
	group.Go(l.run)
	return group.Wait()
}

func (r *Router) follow(ctx context.Context, log *stream.Log, seq events.Seq) error {
	own := func(kind events.Kind) bool { return kind == events.KindConnections }
	for event, err := range log.Only(slices.DeleteFunc(slices.Clone(ethernet.Kinds), own)...).Follow(ctx, seq) {
		if err != nil {
			return err
		}
		r.post(ctx, func(l *loop) { l.apply(event) })
	}
	return context.Cause(ctx)
}

// A loop gives the planner its inputs and its time. It never waits for a switch or for the log.
type loop struct {
	router  *Router
	planner *planner
	ctx     context.Context
	group   *errgroup.Group
	writer  *stream.Writer

	gathering  <-chan time.Time // nil unless questions are held back
	mayRefresh time.Time
	lastNeed   time.Time // when the log last called for a steering
	dueSince   time.Time // zero if none is due

	outbox    []events.Body // a steering, and the connections that must come before it
	writing   bool
	written   events.Seq // the latest steering, which the next must find in the state
	lastWrite time.Time
}

func (l *loop) run() error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case input := <-l.router.inputs:
			input(l)
			for range len(l.router.inputs) { // so that the questions go out in few messages
				(<-l.router.inputs)(l)
			}
		case <-ticker.C:
			l.tick()
		case <-l.gathering:
			l.gathering = nil
		case <-l.ctx.Done():
			return context.Cause(l.ctx)
		}
		l.refresh()
		l.steer()
		l.sendQuestions()
	}
}

// sendQuestions pauses between rounds while many programs wait, since a message costs as much as twenty questions.
func (l *loop) sendQuestions() {
	if l.gathering != nil {
		return
	}
	for sw, message := range l.planner.network.Messages() {
		l.group.Go(func() error { l.ask(sw, message); return nil })
	}
	if waiting := l.planner.network.Urgent(); waiting >= manyWaiting {
		l.gathering = time.After(min(time.Duration(waiting)*gatherPerWaiting, tick))
	}
}

func (l *loop) apply(event events.Event) {
	l.planner.apply(event)
	if l.planner.state.Need == event.Seq {
		l.lastNeed = time.Now()
	}
}

// refresh takes no more than a fifth of the time, however often switches report.
func (l *loop) refresh() {
	if !l.planner.outdated() || time.Now().Before(l.mayRefresh) {
		return
	}
	began := time.Now()
	l.planner.refresh()
	l.mayRefresh = time.Now().Add(4 * time.Since(began))
}

func (l *loop) ask(sw events.Name, message []byte) {
	ctx, cancel := context.WithTimeout(l.ctx, questionTimeout)
	defer cancel()
	answer, err := l.router.ask(ctx, sw, message)
	if err != nil {
		answer = nil
	}
	l.router.post(l.ctx, func(l *loop) { l.planner.network.Answered(sw, answer) })
}

func (l *loop) tick() {
	p := l.planner
	p.tick()
	if l.writing {
		return
	}
	if p.steering == nil && p.seq >= l.written && p.due() {
		if l.dueSince.IsZero() {
			l.dueSince = time.Now()
		}
		if time.Since(l.lastNeed) >= tick || time.Since(l.dueSince) >= maxPause {
			l.dueSince = time.Time{}
			p.beginSteering()
		}
	}
	if p.network.Urgent() < manyWaiting || time.Since(l.lastWrite) >= busyWriting {
		if news := p.connections.news(); news != nil {
			l.outbox = append(l.outbox, news)
			l.write()
		}
	}
}

func (l *loop) steer() {
	steering := l.planner.steer()
	if steering == nil || !l.planner.adds(steering) {
		return
	}
	for news := l.planner.connections.news(); news != nil; news = l.planner.connections.news() {
		l.outbox = append(l.outbox, news)
	}
	l.outbox = append(l.outbox, steering)
	l.write()
}

// write starts to append the next event of the outbox, unless one is being appended.
func (l *loop) write() {
	if l.writing || len(l.outbox) == 0 {
		return
	}
	body, cause := l.outbox[0], events.Seq(0)
	steering, _ := body.(*events.Steering)
	if steering != nil {
		cause = min(l.planner.state.Need, steering.Basis)
	}
	l.outbox, l.writing, l.lastWrite = slices.Delete(l.outbox, 0, 1), true, time.Now()
	l.group.Go(func() error {
		seq, err := l.writer.Append(l.ctx, time.Now(), cause, body)
		if err != nil {
			return err
		}
		l.router.post(l.ctx, func(l *loop) {
			if steering != nil {
				l.written = seq
				logSteering(l.router.logger, seq, steering)
			}
			l.writing = false
			l.write()
		})
		return nil
	})
}

func logSteering(logger *slog.Logger, seq events.Seq, steering *events.Steering) {
	unplanned := 0
	for _, choice := range steering.Choices {
		if choice.Unplanned != "" {
			unplanned++
		}
	}
	if len(steering.Choices) > 0 {
		logger.Info("steered", "seq", seq, "flows", len(steering.Choices), "moved", steering.Moved)
	}
	if unplanned > 0 {
		logger.Warn("some paths are left to chance; `fabricctl status` says why", "seq", seq, "flows", unplanned)
	}
}
