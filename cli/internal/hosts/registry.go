package hosts

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// pausePerHost makes batches larger in a larger fabric, where each costs more: 10,000 hosts get five a second.
const (
	pausePerHost = 20 * time.Microsecond
	leastPause   = 20 * time.Millisecond
)

// The registry keeps the log's list of hosts true. It alone appends to that, and in batches, so two hosts cannot take
// one address, nor can a release overtake the Hello that follows it.
type registry struct {
	service *service
	hellos  chan *admission
}

// An admission is a host's Hello, and what came of it.
type admission struct {
	name      events.Name
	hello     bridge.Hello
	bridgeKey bool // which may speak for any host, and so may give an address a second name
	done      chan error

	addresses []netip.Addr
	refusal   error
	warning   string
	logged    bool // it changed the log
}

func newRegistry(s *service) *registry { return &registry{s, make(chan *admission)} }

// admit returns once the log has what it may have of a Hello.
func (r *registry) admit(
	ctx context.Context, name events.Name, hello bridge.Hello, bridgeKey bool,
) (*admission, error) {
	a := &admission{name: name, hello: hello, bridgeKey: bridgeKey, done: make(chan error, 1)}
	select {
	case r.hellos <- a:
		return a, <-a.done
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *registry) run(ctx context.Context) error {
	watch := newWatch(r.service)
	sweeps := time.NewTicker(watch.interval)
	defer sweeps.Stop()
	for {
		select {
		case first := <-r.hellos:
			r.admitAll(ctx, r.withWaiting(first))
		case <-sweeps.C:
			watch.sweep(ctx)
			continue
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := pause(ctx, max(leastPause, time.Duration(r.service.count.Load())*pausePerHost)); err != nil {
			return err
		}
	}
}

func (r *registry) withWaiting(batch ...*admission) []*admission {
	for {
		select {
		case next := <-r.hellos:
			batch = append(batch, next)
		default:
			return batch
		}
	}
}

func (r *registry) admitAll(ctx context.Context, batch []*admission) {
	var changed []events.EthernetHost
	r.service.read(ctx, func(state *ethernet.State) {
		owners := map[netip.Addr]events.Name{}
		for name, host := range state.Hosts {
			owners[host.Address] = name
			for _, rail := range host.Rails {
				owners[rail] = name
			}
		}
		for _, a := range batch {
			if host := a.judge(state, owners); a.logged {
				changed = append(changed, host)
			}
		}
	})
	failure := r.service.appendHosts(ctx, changed)
	for _, a := range batch {
		if a.logged {
			a.done <- failure
		}
		close(a.done)
	}
}

// appendHosts returns once the state shows them.
func (s *service) appendHosts(ctx context.Context, hosts []events.EthernetHost) error {
	if len(hosts) == 0 {
		return nil
	}
	slices.SortFunc(hosts, func(a, b events.EthernetHost) int { return cmp.Compare(a.Name, b.Name) })
	seq, err := s.Append(ctx, &events.Ethernet{Hosts: hosts})
	if err != nil {
		return err
	}
	return s.Projection.Await(ctx, func(state *projector.State) bool { return state.Seq >= seq })
}

// judge returns the host as the log should have it, and makes it the owner of its addresses.
func (a *admission) judge(state *ethernet.State, owners map[netip.Addr]events.Name) events.EthernetHost {
	logged, known := state.Hosts[a.name]
	var own []netip.Addr
	if known {
		own = logged.Addresses()
	}
	a.refusal = a.chooseAddresses(own, owners)
	if state.Switches[a.name] != nil && !a.bridgeKey {
		a.refusal = fmt.Errorf("%v is the name of a switch", a.name)
	}
	if a.refusal != nil {
		return events.EthernetHost{}
	}
	for _, address := range a.addresses {
		owners[address] = a.name
	}
	same := slices.Equal(own, a.addresses) && logged.NoFile == !a.hello.File
	a.logged = !same || !logged.Bridged || !logged.Unheard.IsZero()
	return events.EthernetHost{Name: a.name, Address: a.addresses[0], Rails: a.addresses[1:], NoFile: !a.hello.File}
}

// chooseAddresses takes those that were given, or else the log's and any that were found. A ports file may be one
// adapter's alone, so its bridge finds no more than the log has.
func (a *admission) chooseAddresses(own []netip.Addr, owners map[netip.Addr]events.Name) error {
	wanted, given := a.hello.Addresses, len(a.hello.Addresses) > 0
	if !given {
		a.addresses = own
		if !a.hello.File || len(own) == 0 {
			wanted = a.hello.Found
		}
	}
	if len(wanted) > bridge.MostAddresses {
		return fmt.Errorf("a host may have %d addresses", bridge.MostAddresses)
	}
	for _, address := range wanted {
		owner, owned := owners[address]
		switch {
		case !bridge.IsHostAddress(address):
			return fmt.Errorf("%.70q is not a host's IP address", address)
		case slices.Contains(a.addresses, address):
		case owned && !slices.Contains(own, address) && !(given && a.bridgeKey):
			taken := fmt.Errorf("%v is the address of %v: if it has moved, run `fabricctl roce forget %[2]v`",
				address, owner)
			if given {
				return taken
			}
			a.warning = taken.Error()
		case len(a.addresses) == bridge.MostAddresses:
			a.warning = fmt.Sprintf("the host has too many addresses: run `fabricctl roce forget %v`", a.name)
		default:
			a.addresses = append(a.addresses, address)
		}
	}
	if len(a.addresses) == 0 {
		why := cmp.Or(a.warning, "it has no RoCE address")
		const advice = "give its --address, or the --name that it has there"
		return fmt.Errorf("the log knows no host called %v, and %s: %s", a.name, why, advice)
	}
	return nil
}
