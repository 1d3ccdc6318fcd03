package ethernet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

const (
	// A bridge has one request open, and programs wait only for asks. So a change waits for an ask to go with, and
	// the longer the slower the server is. After a slow answer an ask waits for others, for a share of that time.
	changePause     = 10 * time.Millisecond
	mostChangePause = time.Second
	gatherShare     = 16

	leastSpread  = 250 * time.Millisecond // of the pauses between tries to reach the server
	mostSpread   = 10 * time.Second
	findInterval = time.Second // the least between two readings of the GIDs
)

// HostOptions say what a host is, and how it reaches the server.
type HostOptions struct {
	Name      events.Name
	Addresses []netip.Addr // or none, for those in the log and in Sysfs
	Sysfs     string       // the folder of the RDMA devices
	File      string       // for the ports of registered jobs, or none
	Dial      func() (HostLink, error)
	Logger    *slog.Logger
}

// Host is the bridge on a host. It never reads the log: the server appends for it, and tells it what it needs.
type Host struct {
	*Connections
	options HostOptions
	session session

	found     []netip.Addr // as of the latest Hello
	addresses []netip.Addr // that the server took for the host's
	heartbeat time.Duration
	spread    time.Duration
	watching  bool // since the latest outage

	finds, warnings rate.Sometimes
}

// NewHost returns a bridge that takes calls at once, and tells the server of them when it runs.
func NewHost(options HostOptions) *Host {
	return &Host{
		Connections: newConnections(), options: options, session: session{id: rand.Uint64() | 1},
		finds: rate.Sometimes{Interval: findInterval}, warnings: rate.Sometimes{Interval: time.Minute},
	}
}

// Run keeps the server told, through any outage, until ctx ends. A refusal ends it only at the start: later it may
// be an operator's change under way.
func (h *Host) Run(ctx context.Context) error {
	if len(h.options.Addresses) > MostAddresses {
		return fmt.Errorf("a host may have %d addresses", MostAddresses)
	}
	if h.options.File != "" { // first, so that a host that cannot write is not waited for
		if err := checkWritable(h.options.File); err != nil {
			return err
		}
	}
	said := ""
	for began := time.Now(); ; {
		tried := time.Now()
		err := h.converse(ctx)
		h.setAway()
		away := errors.Is(err, ErrAway)
		final := errors.Is(err, ErrReplaced) || errors.Is(err, errFile)
		if ctx.Err() != nil || final || !away && h.addresses == nil {
			return err
		}
		if h.watching {
			began, tried, said = time.Now(), time.Now(), ""
		}
		if said == "" || !away && said != err.Error() {
			said = err.Error()
			h.options.Logger.Warn("waiting for the server; connections go ahead unchanged", "why", err)
		}
		h.watching = false
		// A long outage and a slow failure both tell of bridges that the server has not yet counted.
		spread := min(max(leastSpread, h.spread, time.Since(began)/10, 10*time.Since(tried)), mostSpread)
		if !away {
			spread = mostSpread
		}
		if err := pause(ctx, rand.N(spread)); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// converse returns why a link has ended.
func (h *Host) converse(ctx context.Context) error {
	link, err := h.options.Dial()
	if err != nil {
		return err
	}
	c := newConversation(ctx, link, &h.session)
	defer c.close()
	if err := c.subscribe(); err != nil {
		return err
	}
	for {
		if err := h.sendWhole(c); errors.Is(err, errUnknown) {
			return fmt.Errorf("%w: %w", ErrAway, err)
		} else if err != nil {
			return err
		}
		if err := h.sendChanges(c); !errors.Is(err, errUnknown) {
			return err
		}
	}
}

func (h *Host) sendWhole(c *conversation) error {
	h.found = h.find()
	all := h.whole()
	r := HostRequest{Hello: &Hello{Addresses: h.options.Addresses, Found: h.found, File: h.options.File != ""}}
	for more := true; more; r.Hello = nil {
		r.InUse = shift(&all)
		r.More = len(all) > 0
		if _, err := h.exchange(c, r); err != nil {
			return err
		}
		more = r.More
	}
	if !h.watching {
		h.options.Logger.Info("watching", "host", h.options.Name, "addresses", h.addresses, "file", h.options.File)
	}
	h.watching = true
	return nil
}

func (h *Host) find() []netip.Addr {
	if len(h.options.Addresses) > 0 || h.options.Sysfs == "" {
		return nil
	}
	return roceAddresses(h.options.Sysfs)
}

// sendChanges returns errUnknown when the whole set is due again.
func (h *Host) sendChanges(c *conversation) error {
	for {
		due, err := h.awaitWork(c)
		if err != nil {
			return err
		}
		r, asking := h.next()
		if !due && len(r.Asks)+len(r.InUse)+len(r.Closed) == 0 {
			continue
		}
		answer, err := h.exchange(c, r)
		if err == nil && answer.Why != "" && h.hasNewAddresses() {
			err = errUnknown
		}
		if err != nil {
			h.askAgain(asking)
			return err
		}
		h.answer(asking, answer.Ports)
	}
}

// awaitWork says whether a request is due even if it has nothing to say.
func (h *Host) awaitWork(c *conversation) (due bool, err error) {
	heartbeat := time.After(time.Until(c.answered.Add(h.heartbeat - rand.N(h.heartbeat/4))))
	var changes <-chan time.Time
	for changed := h.changed; ; {
		select {
		case <-h.asked:
			if gather := min(c.took, mostChangePause) / gatherShare; gather >= time.Millisecond {
				return false, pause(c.ctx, gather)
			}
			return false, nil
		case <-changed:
			changed, changes = nil, time.After(min(changePause+c.took, mostChangePause))
		case <-changes:
			return false, nil
		case <-c.called:
			return true, nil
		case <-heartbeat:
			return true, nil
		case <-c.ctx.Done():
			return false, context.Cause(c.ctx)
		}
	}
}

// hasNewAddresses is asked when the server has left a connection out, which may be from a rail that came up late.
func (h *Host) hasNewAddresses() (has bool) {
	h.finds.Do(func() { has = !slices.Equal(h.find(), h.found) })
	return has
}

// exchange sends a request, and does what the answer says beside its ports.
func (h *Host) exchange(c *conversation, r HostRequest) (HostAnswer, error) {
	answer, err := c.request(r)
	if err != nil {
		return answer, err
	}
	if r.Hello != nil {
		h.addresses = answer.Addresses
	}
	h.heartbeat, h.spread = max(cmp.Or(answer.Heartbeat, h.heartbeat), changePause), answer.Spread
	if answer.Why != "" {
		h.warnings.Do(func() { h.options.Logger.Warn("the server left something out", "why", answer.Why) })
	}
	if answer.Parts > 0 && h.options.File != "" {
		file := portsFile{h.options.Name, h.addresses[0], append([]ethernet.Entry{}, answer.Flows...)}
		if err := file.write(h.options.File); err != nil {
			return answer, fmt.Errorf("%w: %w", errFile, err)
		}
		c.written = true
		signal(c.called)
		if len(file.Flows) > 0 {
			h.options.Logger.Info("delivered", "flows", len(file.Flows))
		}
	}
	return answer, nil
}
