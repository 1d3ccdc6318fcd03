package ethernet

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"net/netip"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A HostRequest travels packed, since decoding JSON took a large share of the server's time for a connection.
// Numbers are big-endian.
//
//	request:    Session, Number, a byte of flags, three uint16 counts; so many Closed, InUse and Asks; a Hello as JSON
//	connection: its ID, its port, and From, To, Job and User, each after a byte of length
const (
	requestHead    = 8 + 8 + 1 + 3*2
	connectionHead = 8 + 2
	longestHello   = 64 * 2 * MostAddresses

	flagMore    = 1 << 0
	flagWritten = 1 << 1
)

var errMalformedRequest = errors.New("the request is malformed or too large")

// MarshalBinary packs a request whose connections have passed CheckConnection.
func (r HostRequest) MarshalBinary() ([]byte, error) {
	const usual = 40 // bytes of a connection
	var flags byte
	if r.More {
		flags |= flagMore
	}
	if r.Written {
		flags |= flagWritten
	}
	packed := make([]byte, 0, requestHead+8*len(r.Closed)+usual*(len(r.InUse)+len(r.Asks)))
	packed = binary.BigEndian.AppendUint64(packed, r.Session)
	packed = append(binary.BigEndian.AppendUint64(packed, r.Number), flags)
	for _, count := range [...]int{len(r.Closed), len(r.InUse), len(r.Asks)} {
		packed = binary.BigEndian.AppendUint16(packed, uint16(count))
	}
	for _, id := range r.Closed {
		packed = binary.BigEndian.AppendUint64(packed, uint64(id))
	}
	packed = appendConnections(appendConnections(packed, r.InUse), r.Asks)
	if r.Hello == nil {
		return packed, nil
	}
	hello, err := json.Marshal(r.Hello)
	return append(packed, hello...), err
}

func appendConnections(packed []byte, connections []ethernet.Connection) []byte {
	for _, c := range connections {
		packed = binary.BigEndian.AppendUint64(packed, uint64(c.ID))
		packed = binary.BigEndian.AppendUint16(packed, uint16(c.Port))
		packed = append(append(packed, byte(c.From.BitLen()/8)), c.From.AsSlice()...)
		packed = append(append(packed, byte(c.To.BitLen()/8)), c.To.AsSlice()...)
		packed = append(append(packed, byte(len(c.Job))), c.Job...)
		packed = append(append(packed, byte(len(c.User))), c.User...)
	}
	return packed
}

// UnmarshalBinary refuses what is past the limits, so that no request takes long to read.
func (r *HostRequest) UnmarshalBinary(packed []byte) error {
	if len(packed) < requestHead {
		return errMalformedRequest
	}
	head, packed := packed[:requestHead], packed[requestHead:]
	count := func(list int) int { return int(binary.BigEndian.Uint16(head[17+2*list:])) }
	closed, inUse, asks := count(0), count(1), count(2)
	if max(closed, inUse, asks) > MostPerRequest || len(packed) < 8*closed+connectionHead*(inUse+asks) {
		return errMalformedRequest
	}
	*r = HostRequest{
		Session: binary.BigEndian.Uint64(head), Number: binary.BigEndian.Uint64(head[8:]),
		More: head[16]&flagMore != 0, Written: head[16]&flagWritten != 0,
	}
	for range closed {
		r.Closed, packed = append(r.Closed, events.ConnectionID(binary.BigEndian.Uint64(packed))), packed[8:]
	}
	connections := make([]ethernet.Connection, inUse+asks)
	r.InUse, r.Asks = connections[:inUse:inUse], connections[inUse:]
	hello, err := readConnections(packed, connections)
	if err != nil || len(hello) == 0 {
		return err
	}
	if len(hello) > longestHello {
		return errMalformedRequest
	}
	r.Hello = new(Hello)
	return json.Unmarshal(hello, r.Hello)
}

// readConnections fills a list, and lets neighbours share their job's and user's names.
func readConnections(packed []byte, connections []ethernet.Connection) (rest []byte, err error) {
	var c ethernet.Connection
	for n := range connections {
		if len(packed) < connectionHead {
			return nil, errMalformedRequest
		}
		c.ID = events.ConnectionID(binary.BigEndian.Uint64(packed))
		c.Port, packed = events.UDPPort(binary.BigEndian.Uint16(packed[8:])), packed[connectionHead:]
		var fields [4][]byte
		for i := range fields {
			if len(packed) == 0 || len(packed) <= int(packed[0]) {
				return nil, errMalformedRequest
			}
			end := 1 + int(packed[0])
			fields[i], packed = packed[1:end], packed[end:]
		}
		c.From, _ = netip.AddrFromSlice(fields[0]) // CheckConnection refuses what is no address
		c.To, _ = netip.AddrFromSlice(fields[1])
		if string(c.Job) != string(fields[2]) {
			c.Job = events.Name(fields[2])
		}
		if c.User != string(fields[3]) {
			c.User = string(fields[3])
		}
		connections[n] = c
	}
	return packed, nil
}
