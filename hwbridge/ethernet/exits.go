package ethernet

import (
	"encoding/binary"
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
	for i := range exits {
		exits[i] = probe.Unknown
	}
	in := slices.Index(r.names, q.In)
	if in < 0 || !q.From.Is4() || !q.To.Is4() {
		return nil
	}
	request, sourcePort := routeRequest(q.Pair, r.indexes[in])
	buffer := make([]byte, 1024)
	for i := 0; i < len(exits) && err == nil; i++ {
		binary.BigEndian.PutUint16(sourcePort, uint16(q.Ports[i]))
		exits[i], err = r.exit(request, buffer)
	}
	return err
}

// routeRequest has the kernel route a packet as if it had come in. It also returns where its source port goes.
func routeRequest(pair events.Pair, in linkIndex) (request, sourcePort []byte) {
	get := nl.NewNetlinkRequest(unix.RTM_GETROUTE, 0)
	get.AddData(&nl.RtMsg{RtMsg: unix.RtMsg{Family: unix.AF_INET, Src_len: 32, Dst_len: 32}})
	get.AddData(nl.NewRtAttr(unix.RTA_SRC, pair.From.AsSlice()))
	get.AddData(nl.NewRtAttr(unix.RTA_DST, pair.To.AsSlice()))
	get.AddData(nl.NewRtAttr(unix.RTA_IIF, nl.Uint32Attr(uint32(in))))
	get.AddData(nl.NewRtAttr(unix.RTA_IP_PROTO, nl.Uint8Attr(unix.IPPROTO_UDP)))
	get.AddData(nl.NewRtAttr(unix.RTA_DPORT, nl.BEUint16Attr(rocePort)))
	get.AddData(nl.NewRtAttr(unix.RTA_SPORT, nl.BEUint16Attr(0)))
	request = get.Serialize()
	return request, request[len(request)-unix.RTA_ALIGNTO:]
}

// exit does not use the library's Execute, which is three times as slow, and a program is waiting.
// The kernel has queued its one reply by the time that the write returns.
func (r *reading) exit(request, buffer []byte) (probe.Exit, error) {
	if _, err := r.probes.Write(request); err != nil {
		return probe.Unknown, err
	}
	length, err := r.probes.Read(buffer)
	if err != nil {
		return probe.Unknown, err
	}
	body := buffer[unix.SizeofNlMsghdr:length]
	if kind := binary.NativeEndian.Uint16(buffer[4:]); kind == unix.NLMSG_ERROR {
		return probe.NoRoute, unlessUnrouted(unix.Errno(-int32(binary.NativeEndian.Uint32(body))))
	}
	fields, err := nl.ParseRouteAttr(body[unix.SizeofRtMsg:])
	for _, field := range fields {
		if field.Attr.Type != unix.RTA_OIF {
			continue
		}
		if i := slices.Index(r.indexes, linkIndex(binary.NativeEndian.Uint32(field.Value))); i >= 0 {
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
