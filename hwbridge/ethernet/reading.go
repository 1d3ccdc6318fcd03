package ethernet

import (
	"cmp"
	"fmt"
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
	links    map[linkIndex]*events.Link
	groups   []events.NextHopGroup
	attached []attachment // the longest networks first
}

type linkIndex int

type attachment struct {
	network netip.Prefix
	link    linkIndex
}

func (k *Kernel) readRouter() (*reading, error) {
	r := &reading{Kernel: k, links: map[linkIndex]*events.Link{}}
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
			network := prefixOf(address.IPNet)
			r.links[index].Networks = append(r.links[index].Networks, network)
			r.attached = append(r.attached, attachment{network, index})
		}
	}
	slices.SortStableFunc(r.attached, func(a, b attachment) int { return b.network.Bits() - a.network.Bits() })
	return err
}

func (r *reading) readRoutes() error {
	groups := map[string]*events.NextHopGroup{}
	everyTable := &netlink.Route{Table: unix.RT_TABLE_UNSPEC}
	routes, err := r.handle.RouteListFiltered(netlink.FAMILY_V4, everyTable, netlink.RT_FILTER_TABLE)
	for _, route := range routes {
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
	facts := events.EthernetSwitch{Name: name, Groups: r.groups, Blind: r.whyUnpredictable()}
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

// behind returns the link to which an address is attached.
func (r *reading) behind(address netip.Addr) (linkIndex, bool) {
	for _, a := range r.attached {
		if a.network.Contains(address) {
			return a.link, true
		}
	}
	return 0, false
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
