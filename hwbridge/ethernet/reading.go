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

// A survey is one reading of a router.
type survey struct {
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

func (k *Kernel) survey() (*survey, error) {
	s := &survey{Kernel: k, links: map[linkIndex]*events.Link{}}
	for _, read := range []func() error{s.readLinks, s.readAddresses, s.readRoutes} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *survey) readLinks() error {
	links, err := s.handle.LinkList()
	for _, link := range links {
		if facts := link.Attrs(); facts.Flags&net.FlagLoopback == 0 {
			const up = unix.IFF_UP | unix.IFF_LOWER_UP
			s.links[linkIndex(facts.Index)] = &events.Link{Name: events.Name(facts.Name), Up: facts.RawFlags&up == up}
		}
	}
	return err
}

// readAddresses takes IPv6 too, by which BGP names the next hops on unnumbered links.
func (s *survey) readAddresses() error {
	addresses, err := s.handle.AddrList(nil, netlink.FAMILY_ALL)
	for _, address := range addresses {
		if index := linkIndex(address.LinkIndex); s.links[index] != nil {
			network := prefixOf(address.IPNet)
			s.links[index].Networks = append(s.links[index].Networks, network)
			s.attached = append(s.attached, attachment{network, index})
		}
	}
	slices.SortStableFunc(s.attached, func(a, b attachment) int { return b.network.Bits() - a.network.Bits() })
	return err
}

func (s *survey) readRoutes() error {
	groups := map[string]*events.NextHopGroup{}
	everyTable := &netlink.Route{Table: unix.RT_TABLE_UNSPEC}
	routes, err := s.handle.RouteListFiltered(netlink.FAMILY_V4, everyTable, netlink.RT_FILTER_TABLE)
	for _, route := range routes {
		s.noteGateways(route)
		if members := s.members(route); len(route.MultiPath) > 0 && len(members) > 0 {
			key := fmt.Sprint(members)
			if groups[key] == nil {
				groups[key] = &events.NextHopGroup{Links: members}
			}
			groups[key].To = append(groups[key].To, prefixOf(route.Dst))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		slices.SortFunc(groups[key].To, netip.Prefix.Compare)
		s.groups = append(s.groups, *groups[key])
	}
	return err
}

func (s *survey) noteGateways(route netlink.Route) {
	for _, hop := range nextHops(route) {
		gateway := hop.Gw
		if via, ok := hop.Via.(*netlink.Via); ok {
			gateway = via.Addr
		}
		if link := s.links[linkIndex(hop.LinkIndex)]; link != nil && gateway != nil {
			link.Gateway = addressOf(gateway)
		}
	}
}

// members returns the links by which a route can send, in order.
func (s *survey) members(route netlink.Route) (names []events.Name) {
	for _, hop := range nextHops(route) {
		if link := s.links[linkIndex(hop.LinkIndex)]; link != nil && link.Up && hop.Flags&unix.RTNH_F_DEAD == 0 {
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
func (s *survey) facts(name events.Name, before func(events.Name) *events.Link) events.EthernetSwitch {
	facts := events.EthernetSwitch{Name: name, Groups: s.groups, Blind: s.blind()}
	for _, link := range s.links {
		slices.SortFunc(link.Networks, netip.Prefix.Compare)
		if was := before(link.Name); was != nil {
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
func (s *survey) behind(address netip.Addr) (linkIndex, bool) {
	for _, a := range s.attached {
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
