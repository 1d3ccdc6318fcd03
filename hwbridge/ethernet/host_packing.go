package ethernet

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"net/netip"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// ConnectionList travels packed, since decoding JSON took a large share of the server's time for a connection.
// Each is its ID, its port, and four fields that begin with their length: From, To, Job and User.
type ConnectionList []ethernet.Connection

var errMalformedList = errors.New("a list of connections is malformed")

// MarshalText packs connections that have passed CheckConnection.
func (l ConnectionList) MarshalText() ([]byte, error) {
	const usual = 40
	packed := make([]byte, 0, usual*len(l))
	for _, c := range l {
		packed = binary.BigEndian.AppendUint64(packed, uint64(c.ID))
		packed = binary.BigEndian.AppendUint16(packed, uint16(c.Port))
		packed = append(append(packed, byte(c.From.BitLen()/8)), c.From.AsSlice()...)
		packed = append(append(packed, byte(c.To.BitLen()/8)), c.To.AsSlice()...)
		packed = append(append(packed, byte(len(c.Job))), c.Job...)
		packed = append(append(packed, byte(len(c.User))), c.User...)
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText lets neighbours share their job's and user's names.
func (l *ConnectionList) UnmarshalText(text []byte) error {
	const fixed, least = 10, 32
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*l = make(ConnectionList, 0, min(len(packed)/least, MostPerRequest))
	for c := (ethernet.Connection{}); len(packed) > 0; *l = append(*l, c) {
		if len(packed) < fixed || len(*l) > MostPerRequest {
			return errMalformedList
		}
		c.ID = events.ConnectionID(binary.BigEndian.Uint64(packed))
		c.Port, packed = events.UDPPort(binary.BigEndian.Uint16(packed[8:])), packed[fixed:]
		var fields [4][]byte
		for i := range fields {
			if len(packed) == 0 || len(packed) <= int(packed[0]) {
				return errMalformedList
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
	}
	return nil
}
