package hosts

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/store"
)

const (
	fabric      = events.DefaultFabric
	plannedPort = 50_000
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a real NATS server and log, and in the router's place a list of what it was told.
type site struct {
	*testing.T
	dir     embedded.Dir
	server  *embedded.Server
	options Options
	stop    func()

	mu   sync.Mutex
	told map[events.Name]map[events.ConnectionID]events.UDPPort
}

func newSite(t *testing.T, timeout time.Duration) *site {
	t.Parallel()
	s := &site{T: t, dir: embedded.Dir(t.TempDir())}
	s.server = must(embedded.Serve(s.dir, fabric, "127.0.0.1:0", quiet))
	t.Cleanup(s.server.Close)
	log := must(stream.Create(t.Context(), s.server.Conn, fabric))
	projection := must(store.Open(t.Context(), s.dir.Cache(), log, s.dir.SaveHead, quiet))
	t.Cleanup(func() { projection.Close() })
	s.background(projection.Run)
	writer := must(log.Writer(t.Context(), events.ByServer))
	s.options = Options{
		Conn: s.server.Conn, Log: log, Projection: projection, Report: s.report, Logger: quiet, Timeout: timeout,
		Append: func(ctx context.Context, body events.Body) (events.Seq, error) {
			return writer.Append(ctx, time.Now(), 0, body)
		},
	}
	s.serve()
	return s
}

// background runs until the test ends, or stop.
func (s *site) background(run func(context.Context) error) (stop func() error) {
	ctx, cancel := context.WithCancel(s.Context())
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	s.Cleanup(func() { stop() })
	return stop
}

// serve begins a term, whose router knows nothing.
func (s *site) serve() {
	s.mu.Lock()
	s.told = map[events.Name]map[events.ConnectionID]events.UDPPort{}
	s.mu.Unlock()
	stop := s.background(func(ctx context.Context) error { return Serve(ctx, s.options) })
	s.stop = func() { stop() }
}

func (s *site) report(_ context.Context, host events.Name, r ethernet.HostReport) (ports []events.UDPPort, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Whole || s.told[host] == nil {
		s.told[host] = map[events.ConnectionID]events.UDPPort{}
	}
	for _, id := range r.Closed {
		delete(s.told[host], id)
	}
	for _, c := range r.InUse {
		s.told[host][c.ID] = c.Port
	}
	for _, c := range r.Asks {
		ports, s.told[host][c.ID] = append(ports, plannedPort), 0
	}
	return ports, nil
}

func (s *site) has(host events.Name) []events.ConnectionID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.told[host]))
}

func (s *site) until(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("in vain: %s", what)
		}
	}
}

func (s *site) untilHas(host events.Name, ids ...events.ConnectionID) {
	s.Helper()
	s.until("the router has the host's connections", func() bool { return slices.Equal(s.has(host), ids) })
}

func (s *site) state() *projector.State {
	return must(s.options.Projection.At(s.Context(), projector.When{}))
}

func (s *site) logged(host events.Name) ethernet.Host { return s.state().Ethernet.Hosts[host] }

// key returns a host's own.
func (s *site) key(host events.Name) nats.Option {
	must(s.dir.HostKeys().Add([]events.Name{host}))
	return must(nats.NkeyOptionFromSeed(s.dir.HostKeys().Path(host)))
}

func (s *site) dial(key nats.Option) (*nats.Conn, error) {
	ignore := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	return nats.Connect(s.server.URL(), key, nats.NoReconnect(), ignore)
}

func (s *site) bridge(key nats.Option, options bridge.HostOptions) *bridge.Host {
	options.Logger = quiet
	options.Dial = func() (bridge.HostLink, error) {
		conn, err := s.dial(key)
		if err != nil && !errors.Is(err, nats.ErrAuthorization) {
			err = errors.Join(bridge.ErrAway, err)
		}
		from, to := embedded.FromHostSubject(fabric, options.Name), embedded.ToHostSubject(fabric, options.Name)
		return bridge.HostLink{Conn: conn, From: from, To: to}, err
	}
	return bridge.NewHost(options)
}

// host starts a bridge that has its own key, and waits until the router has its first connection.
func (s *site) host(name events.Name, n byte) (_ *bridge.Host, stop func() error) {
	host := s.bridge(s.key(name), bridge.HostOptions{Name: name, Addresses: []netip.Addr{address(n)}})
	host.InUse(connection(1, n))
	stop = s.background(host.Run)
	s.untilHas(name, 1)
	return host, stop
}

func address(n byte) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, n}) }

func connection(id events.ConnectionID, from byte) ethernet.Connection {
	return ethernet.Connection{ID: id, Job: "job", Pair: events.Pair{From: address(from), To: address(250)}}
}
