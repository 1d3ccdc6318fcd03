package ethernet

import (
	"errors"
	"slices"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet/probe"
)

const rocePort = 4791

// Links returns the names of all the router's links.
func (r *reading) Links() []events.Name { return r.names }

func (r *reading) nameOf(exit probe.Exit) events.Name {
	if exit == probe.NoRoute || int(exit) > len(r.names) {
		return ""
	}
	return r.names[exit-1]
}

// Exits asks the kernel about each port. Only IPv4 is measured.
func (r *reading) Exits(q probe.Question, exits []probe.Exit) (err error) {
	in := slices.Index(r.names, q.In)
	for i := 0; i < len(exits) && err == nil; i++ {
		exits[i] = probe.Unknown
		if in >= 0 && q.From.Is4() && q.To.Is4() {
			exits[i], err = r.exit(q.Pair, r.indexes[in], q.Ports[i])
		}
	}
	return err
}

// exit has the kernel route a packet as if it had come in. The library's own call takes no ports.
func (r *reading) exit(pair events.Pair, in linkIndex, port events.UDPPort) (probe.Exit, error) {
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
		return probe.NoRoute, unlessUnrouted(err)
	}
	fields, err := nl.ParseRouteAttrAsMap(answers[0][unix.SizeofRtMsg:])
	if out := fields[unix.RTA_OIF].Value; len(out) == 4 {
		if i := slices.Index(r.indexes, linkIndex(nl.NativeEndian().Uint32(out))); i >= 0 {
			return probe.Exit(i + 1), nil
		}
	}
	return probe.Unknown, err
}

// unlessUnrouted drops the errors by which the kernel says that it would not forward a packet.
func unlessUnrouted(err error) error {
	refusals := []error{unix.ENETUNREACH, unix.EHOSTUNREACH, unix.EINVAL, unix.EACCES, unix.EXDEV, unix.ENODEV}
	if slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		return nil
	}
	return err
}
