package ethernet

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
)

// A reading is what a router had at one moment.
type reading struct {
	*Kernel
	links   map[linkIndex]*events.Link
	names   []events.Name // of those
	indexes []linkIndex   // in the same order
	groups  []events.NextHopGroup
	routes  uint64 // a checksum of them all
	blind   string
}

type linkIndex int

func (k *Kernel) readRouter() (*reading, error) {
	r := &reading{Kernel: k, links: map[linkIndex]*events.Link{}, blind: k.whyUnpredictable()}
	for _, read := range []func() error{r.readLinks, r.readAddresses, r.readRoutes} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *reading) readLinks() error {
	links, err := r.handle.LinkList()
	for _, link := range links {
		facts := link.Attrs()
		if facts.Flags&net.FlagLoopback == 0 {
			const up = unix.IFF_UP | unix.IFF_LOWER_UP
			r.links[linkIndex(facts.Index)] = &events.Link{Name: events.Name(facts.Name), Up: facts.RawFlags&up == up}
			r.names, r.indexes = append(r.names, events.Name(facts.Name)), append(r.indexes, linkIndex(facts.Index))
		}
	}
	return err
}

// readAddresses takes IPv6 too, by which BGP names the next hops on unnumbered links.
func (r *reading) readAddresses() error {
	addresses, err := r.handle.AddrList(nil, netlink.FAMILY_ALL)
	for _, address := range addresses {
		index := linkIndex(address.LinkIndex)
		if r.links[index] != nil {
			r.links[index].Networks = append(r.links[index].Networks, prefixOf(address.IPNet))
		}
	}
	return err
}

func (r *reading) readRoutes() error {
	groups := map[string]*events.NextHopGroup{}
	everyTable := &netlink.Route{Table: unix.RT_TABLE_UNSPEC}
	routes, err := r.handle.RouteListFiltered(netlink.FAMILY_V4, everyTable, netlink.RT_FILTER_TABLE)
	sum := fnv.New64a()
	for _, route := range routes {
		fmt.Fprintln(sum, route.Table, route.Dst, route.Priority, route.Type, nextHops(route))
		r.noteGateways(route)
		members := r.members(route)
		if len(route.MultiPath) > 0 && len(members) > 0 {
			key := fmt.Sprint(members)
			if groups[key] == nil {
				groups[key] = &events.NextHopGroup{Links: members}
			}
			groups[key].To = append(groups[key].To, prefixOf(route.Dst))
		}
	}
	r.routes = sum.Sum64()
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		slices.SortFunc(groups[key].To, netip.Prefix.Compare)
		r.groups = append(r.groups, *groups[key])
	}
	return err
}

func (r *reading) noteGateways(route netlink.Route) {
	for _, hop := range nextHops(route) {
		gateway := hop.Gw
		via, ok := hop.Via.(*netlink.Via)
		if ok {
			gateway = via.Addr
		}
		link := r.links[linkIndex(hop.LinkIndex)]
		if link != nil && gateway != nil {
			link.Gateway = addressOf(gateway)
		}
	}
}

// members returns the links by which a route can send, in order.
func (r *reading) members(route netlink.Route) (names []events.Name) {
	for _, hop := range nextHops(route) {
		link := r.links[linkIndex(hop.LinkIndex)]
		if link != nil && link.Up && hop.Flags&unix.RTNH_F_DEAD == 0 {
			names = append(names, link.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func nextHops(route netlink.Route) []*netlink.NexthopInfo {
	if len(route.MultiPath) > 0 {
		return route.MultiPath
	}
	return []*netlink.NexthopInfo{{LinkIndex: route.LinkIndex, Flags: route.Flags, Gw: route.Gw, Via: route.Via}}
}

// facts describes the router. A link that is down keeps what the kernel forgets of it, so that its cable stays known.
func (r *reading) facts(name events.Name, before func(events.Name) *events.Link) events.EthernetSwitch {
	facts := events.EthernetSwitch{Name: name, Groups: r.groups, Blind: r.blind}
	for _, link := range r.links {
		slices.SortFunc(link.Networks, netip.Prefix.Compare)
		was := before(link.Name)
		if was != nil {
			link.Gateway = cmp.Or(link.Gateway, was.Gateway)
			if !link.Up && len(link.Networks) < len(was.Networks) {
				link.Networks = was.Networks
			}
		}
		if len(link.Networks) > 0 || link.Gateway.IsValid() {
			facts.Links = append(facts.Links, *link)
		}
	}
	slices.SortFunc(facts.Links, func(a, b events.Link) int { return cmp.Compare(a.Name, b.Name) })
	return facts
}

func addressOf(ip net.IP) netip.Addr {
	address, _ := netip.AddrFromSlice(ip)
	return address.Unmap()
}

func prefixOf(network *net.IPNet) netip.Prefix {
	if network == nil {
		return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	}
	length, _ := network.Mask.Size()
	return netip.PrefixFrom(addressOf(network.IP), length)
}
