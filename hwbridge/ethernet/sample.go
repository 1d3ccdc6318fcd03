package ethernet

import (
	"errors"
	"maps"
	"slices"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
)

const (
	rocePort = 4791
	// A fair hash misses a link in this many ports for each link with a chance of e^-32.
	triesPerLink = 32
)

// sample asks where some known ports go, and then tries others until it has one for each link of the route.
func (r *reading) sample(pair events.Pair, in linkIndex, known []events.UDPPort) ([]events.Exit, error) {
	options := &netlink.RouteGetOptions{IifIndex: int(in), SrcAddr: pair.From.AsSlice(), FIBMatch: true}
	routes, err := r.handle.RouteGetWithOptions(pair.To.AsSlice(), options)
	if err != nil || len(routes) == 0 {
		return nil, unlessUnrouted(err)
	}
	members, found := r.members(routes[0]), map[events.Name][]events.UDPPort{}
	for _, port := range known {
		link, err := r.exit(pair, in, port)
		if err != nil {
			return nil, err
		}
		found[link] = append(found[link], port)
	}
	missing := func(link events.Name) bool { return found[link] == nil }
	tries := min(triesPerLink*len(members), int(events.LastUDPPort-events.FirstUDPPort))
	for try := 0; try < tries && slices.ContainsFunc(members, missing); try++ {
		port := events.FirstUDPPort + events.UDPPort(try)
		link, err := r.exit(pair, in, port)
		if err != nil {
			return nil, err
		}
		if missing(link) {
			found[link] = []events.UDPPort{port}
		}
	}
	delete(found, "")
	var exits []events.Exit
	for _, link := range slices.Sorted(maps.Keys(found)) {
		exits = append(exits, events.Exit{Link: link, Ports: found[link]})
	}
	return exits, nil
}

// exit has the kernel route a packet as if it had come in, and returns its link, or "" if it would be dropped.
// The library's own call takes no ports.
func (r *reading) exit(pair events.Pair, in linkIndex, port events.UDPPort) (events.Name, error) {
	request := nl.NewNetlinkRequest(unix.RTM_GETROUTE, 0)
	request.Sockets = map[int]*nl.SocketHandle{unix.NETLINK_ROUTE: r.probes}
	request.AddData(&nl.RtMsg{RtMsg: unix.RtMsg{Family: unix.AF_INET, Src_len: 32, Dst_len: 32}})
	request.AddData(nl.NewRtAttr(unix.RTA_SRC, pair.From.AsSlice()))
	request.AddData(nl.NewRtAttr(unix.RTA_DST, pair.To.AsSlice()))
	request.AddData(nl.NewRtAttr(unix.RTA_IIF, nl.Uint32Attr(uint32(in))))
	request.AddData(nl.NewRtAttr(unix.RTA_IP_PROTO, nl.Uint8Attr(unix.IPPROTO_UDP)))
	request.AddData(nl.NewRtAttr(unix.RTA_SPORT, nl.BEUint16Attr(uint16(port))))
	request.AddData(nl.NewRtAttr(unix.RTA_DPORT, nl.BEUint16Attr(rocePort)))
	answers, err := request.Execute(unix.NETLINK_ROUTE, unix.RTM_NEWROUTE)
	if err != nil || len(answers) == 0 {
		return "", unlessUnrouted(err)
	}
	fields, err := nl.ParseRouteAttrAsMap(answers[0][unix.SizeofRtMsg:])
	if out := fields[unix.RTA_OIF].Value; len(out) == 4 {
		link := r.links[linkIndex(nl.NativeEndian().Uint32(out))]
		if link != nil {
			return link.Name, nil
		}
	}
	return "", err
}

// unlessUnrouted drops the errors by which the kernel says that it would not forward a packet.
func unlessUnrouted(err error) error {
	refusals := []error{unix.ENETUNREACH, unix.EHOSTUNREACH, unix.EINVAL, unix.EACCES, unix.EXDEV, unix.ENODEV}
	if slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		return nil
	}
	return err
}
