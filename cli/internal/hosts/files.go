package hosts

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

const (
	flowsPerPart = 512
	mostAppends  = 4 // at a time, so that a repair's append waits behind few
)

// files gives the flows of registered jobs to the bridges that keep a ports file, and logs when they have them.
type files struct {
	service *service
	wanted  chan struct{} // closed once a bridge keeps a file
	want    sync.Once
	appends chan struct{}

	mu     sync.Mutex // held while latest is renewed
	latest atomic.Pointer[listing]
}

// A listing is the registered flows of one moment. It never changes.
type listing struct {
	version version
	flows   map[netip.Addr][]ethernet.Entry
	changed map[netip.Addr]events.Seq // the latest steering that gave one of them a port
}

type version struct {
	steered, asked events.Seq
	hosts          int // whose names are in the flows
}

func versionOf(state *ethernet.State) version {
	return version{state.Steered, state.Asked, len(state.Hosts)}
}

// A fileOwner is a session that keeps a file.
type fileOwner struct {
	session     uint64
	addresses   []netip.Addr
	sent        atomic.Pointer[listing]
	unconfirmed bool // the bridge has yet to say that it has written those
}

func newFiles(s *service) *files {
	return &files{service: s, wanted: make(chan struct{}), appends: make(chan struct{}, mostAppends)}
}

func (f *files) add(ctx context.Context, h *host) {
	h.file.Store(&fileOwner{session: h.session.id, addresses: h.session.addresses})
	f.renew(ctx)
	f.want.Do(func() { close(f.wanted) })
}

// run calls on each bridge whose flows have changed.
func (f *files) run(ctx context.Context) error {
	select {
	case <-f.wanted:
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		latest := f.renew(ctx)
		for name, owner := range f.owners() {
			if sent := owner.sent.Load(); sent == nil || !sent.agrees(latest, owner.addresses) {
				f.service.send(name, bridge.HostAnswer{Session: owner.session})
			} else {
				owner.sent.CompareAndSwap(sent, latest) // so that the old listing is not kept
			}
		}
		changed := func(state *projector.State) bool { return versionOf(state.Ethernet) != latest.version }
		if err := f.service.Projection.Await(ctx, changed); err != nil {
			return err
		}
	}
}

func (f *files) owners() map[events.Name]*fileOwner {
	f.service.mu.Lock()
	defer f.service.mu.Unlock()
	owners := map[events.Name]*fileOwner{}
	for name, h := range f.service.hosts {
		if owner := h.file.Load(); owner != nil && !h.released {
			owners[name] = owner
		}
	}
	return owners
}

func (f *files) renew(ctx context.Context) *listing {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.service.read(ctx, func(state *ethernet.State) {
		if latest := f.latest.Load(); latest == nil || latest.version != versionOf(state) {
			f.latest.Store(list(state))
		}
	})
	return f.latest.Load()
}

func list(state *ethernet.State) *listing {
	l := &listing{versionOf(state), state.Ports(), map[netip.Addr]events.Seq{}}
	for flow := range state.Registered() {
		l.changed[flow.From] = max(l.changed[flow.From], flow.Changed)
	}
	return l
}

func (l *listing) agrees(other *listing, addresses []netip.Addr) bool {
	differs := func(a netip.Addr) bool {
		return l.changed[a] != other.changed[a] || !slices.Equal(l.flows[a], other.flows[a])
	}
	return l == other || !slices.ContainsFunc(addresses, differs)
}

// answer sends an answer, and with it the host's flows if they have changed.
func (f *files) answer(ctx context.Context, h *host, written bool, answer bridge.HostAnswer) {
	owner, latest := h.file.Load(), f.latest.Load()
	sent := owner.sent.Swap(latest)
	if written && owner.unconfirmed {
		owner.unconfirmed = false
		f.service.workers.Go(func() { f.logDelivery(ctx, h, sent, owner.addresses) })
	}
	if sent != nil && sent.agrees(latest, owner.addresses) {
		f.service.send(h.name, answer)
	} else {
		owner.unconfirmed = true
		f.sendFlows(h.name, answer, latest, owner.addresses)
	}
	if f.latest.Load() != latest { // run may have looked before the swap
		f.service.send(h.name, bridge.HostAnswer{Session: owner.session})
	}
}

func (f *files) sendFlows(to events.Name, answer bridge.HostAnswer, from *listing, addresses []netip.Addr) {
	var flows []ethernet.Entry
	for _, address := range addresses {
		flows = append(flows, from.flows[address]...)
	}
	parts := max(1, (len(flows)+flowsPerPart-1)/flowsPerPart)
	for part := range parts {
		answer.Part, answer.Parts = part+1, parts
		answer.Flows = flows[part*flowsPerPart : min(len(flows), (part+1)*flowsPerPart)]
		f.service.send(to, answer)
		answer = bridge.HostAnswer{Session: answer.Session, Number: answer.Number}
	}
}

// logDelivery appends under the host's name, for each address whose ports the log does not have as delivered.
func (f *files) logDelivery(ctx context.Context, h *host, written *listing, addresses []netip.Addr) {
	h.delivering.Lock()
	defer h.delivering.Unlock()
	var due []netip.Addr
	f.service.read(ctx, func(state *ethernet.State) {
		logged := func(a netip.Addr) bool { return written.changed[a] <= state.Delivered[a] }
		due = slices.DeleteFunc(slices.Clone(addresses), logged)
	})
	for _, address := range due {
		err := f.appendAs(ctx, h, &events.Delivered{Host: address, Steering: written.version.steered})
		if err != nil && ctx.Err() == nil {
			f.service.Logger.Warn("a host's ports were delivered, but that was not logged", "host", h.name, "why", err)
			h.stale.Store(true) // its next Hello delivers them again
		}
	}
}

func (f *files) appendAs(ctx context.Context, h *host, delivered *events.Delivered) (err error) {
	f.appends <- struct{}{}
	defer func() { <-f.appends }()
	var seq events.Seq
	for range 2 { // a former master may have appended since
		if h.writer == nil {
			h.writer, err = f.service.Log.Writer(ctx, events.ByEthernet(h.name))
			if err != nil {
				return err
			}
		}
		seq, err = h.writer.Append(ctx, time.Now(), delivered.Steering, delivered)
		if !errors.Is(err, stream.ErrFenced) {
			break
		}
		h.writer = nil
	}
	if err != nil {
		return err
	}
	return f.service.Projection.Await(ctx, func(state *projector.State) bool { return state.Seq >= seq })
}
