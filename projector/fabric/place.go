package fabric

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// Cable is two joined ports, the lower end first.
type Cable [2]events.PortID

// CableAt returns the cable in a port that has one.
func CableAt(port *events.PortStatus) Cable {
	if port.PortID.Compare(port.Peer) > 0 {
		return Cable{port.Peer, port.PortID}
	}
	return Cable{port.PortID, port.Peer}
}

// Compare orders cables by their ends.
func (c Cable) Compare(other Cable) int {
	return slices.CompareFunc(c[:], other[:], events.PortID.Compare)
}

// SplitPlace parts NODE:PORT. Names hold colons too, so try the whole text as a node first.
func SplitPlace(place string) (node string, port int, ok bool) {
	colon := strings.LastIndexByte(place, ':')
	number, err := strconv.ParseUint(place[colon+1:], 10, 16)
	return place[:max(0, colon)], int(number), colon >= 0 && err == nil
}
