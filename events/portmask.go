package events

import (
	"encoding/json"
	"iter"
	"math/bits"
)

// PortMask is some ports of one switch. In JSON it is a list of their numbers.
type PortMask [4]uint64

// Has says whether a port is among them.
func (m PortMask) Has(port Port) bool { return m[port/64]>>(port%64)&1 != 0 }

// Empty says whether there are none.
func (m PortMask) Empty() bool { return m == PortMask{} }

// With returns them and one more.
func (m PortMask) With(port Port) PortMask {
	m[port/64] |= 1 << (port % 64)
	return m
}

// Or returns the ports of either.
func (m PortMask) Or(other PortMask) PortMask {
	return PortMask{m[0] | other[0], m[1] | other[1], m[2] | other[2], m[3] | other[3]}
}

// Less returns the ports that the other lacks.
func (m PortMask) Less(other PortMask) PortMask {
	return PortMask{m[0] &^ other[0], m[1] &^ other[1], m[2] &^ other[2], m[3] &^ other[3]}
}

// And returns the ports of both.
func (m PortMask) And(other PortMask) PortMask { return m.Less(m.Less(other)) }

// All yields the ports, rising.
func (m PortMask) All() iter.Seq[Port] {
	return func(yield func(Port) bool) {
		for i, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield(Port(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// MarshalJSON writes the list.
func (m PortMask) MarshalJSON() ([]byte, error) {
	numbers := []int{} // a list of bytes would be written as base64
	for port := range m.All() {
		numbers = append(numbers, int(port))
	}
	return json.Marshal(numbers)
}

// UnmarshalJSON reads the list.
func (m *PortMask) UnmarshalJSON(text []byte) error {
	var ports []Port
	err := json.Unmarshal(text, &ports)
	*m = PortMask{}
	for _, port := range ports {
		*m = m.With(port)
	}
	return err
}
