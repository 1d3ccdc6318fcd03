// Package hosts is the server's end of the bridges on RoCE hosts. It checks what each says, passes its connections to
// the router, and appends for it. A host is trusted with nothing but its own connections.
package hosts

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/store"
)

// Timeout is how long a host's bridge may be unheard before its connections are released, in a small fabric.
const Timeout = 30 * time.Second

const (
	heartbeatsPerTimeout = 3
	timeoutPerHost       = 10 * time.Millisecond // so that there are some 300 heartbeats a second at most
	spreadPerHost        = time.Millisecond      // so that a thousand bridges a second return after an outage

	// What a host may send, in bytes. The burst holds its largest set. Past it, answers come late.
	sendRate    = 128 << 10
	sendBurst   = 8 << 20
	leastCharge = 128     // for a request
	helloCharge = 1 << 20 // for one that changes the log
)

// Options are what the hosts are served with.
type Options struct {
	Conn       *nats.Conn  // of its own, so that no append waits behind the hosts' messages
	Log        *stream.Log // to append under a host's name
	Projection *store.Projection
	Append     func(context.Context, events.Body) (events.Seq, error) // as the server
	Report     func(context.Context, events.Name, ethernet.HostReport) ([]events.UDPPort, error)
	Logger     *slog.Logger
	Timeout    time.Duration // if not the usual
}

// A service answers each host's requests in order, and those of different hosts side by side.
type service struct {
	Options
	registry *registry
	files    *files
	workers  sync.WaitGroup
	count    atomic.Int64 // of the hosts

	mu      sync.Mutex
	hosts   map[events.Name]*host
	stopped bool
}

// A host is one that has spoken, or that has a bridge in the log.
type host struct {
	name    events.Name
	budget  *rate.Limiter
	session *session    // only the host's worker uses it
	former  uint64      // the session that it replaced
	stale   atomic.Bool // the router or the log no longer has what the session told
	file    atomic.Pointer[fileOwner]

	delivering sync.Mutex // for writer
	writer     *stream.Writer

	// Under service.mu.
	waiting  *nats.Msg // a bridge has one request open, so any other is obsolete
	busy     bool
	heard    time.Time
	quiet    time.Duration // for how long the server has listened in vain
	released bool
}

// Serve answers the hosts until ctx ends. It knows no bridge at first, so each will send its whole set.
func Serve(ctx context.Context, options Options) error {
	options.Timeout = cmp.Or(options.Timeout, Timeout)
	s := &service{Options: options, hosts: map[events.Name]*host{}}
	s.registry, s.files = newRegistry(s), newFiles(s)
	group, ctx := errgroup.WithContext(ctx)
	defer s.stop()
	fabric := s.Log.Fabric()
	for _, subject := range []string{
		embedded.FromHostSubject(fabric, embedded.EveryHost), embedded.FromBridgeKeySubject(fabric, embedded.EveryHost),
	} {
		subscription, err := s.Conn.Subscribe(subject, func(message *nats.Msg) { s.receive(ctx, message) })
		if err != nil {
			return err
		}
		defer subscription.Unsubscribe()
	}
	group.Go(func() error { return s.registry.run(ctx) })
	group.Go(func() error { return s.files.run(ctx) })
	return group.Wait()
}

func (s *service) timeout() time.Duration {
	return max(s.Timeout, time.Duration(s.count.Load())*timeoutPerHost)
}

func (s *service) stop() {
	s.mu.Lock()
	s.stopped = true
	s.mu.Unlock()
	s.workers.Wait()
}

func (s *service) receive(ctx context.Context, message *nats.Msg) {
	name := embedded.HostOf(message.Subject)
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.hosts[name]
	if h == nil {
		logged, err := ethernet.DeviceName(string(name))
		if err != nil || logged != name || len(s.hosts) >= embedded.MostHosts {
			return
		}
		h = s.add(name)
	}
	h.waiting, h.heard, h.quiet, h.released = message, time.Now(), 0, false
	if !h.busy && !s.stopped {
		h.busy = true
		s.workers.Go(func() { s.work(ctx, h) })
	}
}

// add needs mu.
func (s *service) add(name events.Name) *host {
	s.hosts[name] = &host{name: name, budget: rate.NewLimiter(sendRate, sendBurst), heard: time.Now()}
	s.count.Store(int64(len(s.hosts)))
	return s.hosts[name]
}

func (s *service) work(ctx context.Context, h *host) {
	for {
		s.mu.Lock()
		message := h.waiting
		h.waiting, h.busy = nil, message != nil
		s.mu.Unlock()
		if message == nil {
			return
		}
		if h.budget.WaitN(ctx, max(leastCharge, len(message.Data))) != nil {
			continue
		}
		var r bridge.HostRequest
		err := r.UnmarshalBinary(message.Data)
		if err == nil && r.Session != 0 && !h.session.hasPassed(r) {
			bridgeKey := message.Subject == embedded.FromBridgeKeySubject(s.Log.Fabric(), h.name)
			s.respond(ctx, h, r, bridgeKey)
		}
	}
}

func (s *service) respond(ctx context.Context, h *host, r bridge.HostRequest, bridgeKey bool) {
	answer := s.take(ctx, h, r, bridgeKey)
	answer.Session, answer.Number = r.Session, r.Number
	answer.Heartbeat, answer.Spread = s.timeout()/heartbeatsPerTimeout, time.Duration(s.count.Load())*spreadPerHost
	if answer.Verdict != bridge.Taken || h.file.Load() == nil {
		s.send(h.name, answer)
		return
	}
	s.files.answer(ctx, h, r.Written, answer)
}

// send leaves a failure to the bridge, which asks again.
func (s *service) send(to events.Name, answer bridge.HostAnswer) {
	if text, err := json.Marshal(answer); err == nil {
		_ = s.Conn.Publish(embedded.ToHostSubject(s.Log.Fabric(), to), text)
	}
}

// read shows the state as it is now, without waiting for the log.
func (s *service) read(ctx context.Context, read func(*ethernet.State)) {
	_ = s.Projection.Await(ctx, func(state *projector.State) bool {
		read(state.Ethernet)
		return true
	})
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
