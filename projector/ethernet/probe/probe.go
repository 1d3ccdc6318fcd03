// Package probe has the messages by which the router asks a switch's bridge where source ports lead. They are not
// logged. They are binary, since a large job's start takes millions of probes. Numbers are big-endian.
//
//	question: for each pair: from, to and the link in, each after a byte of length; a uint16 count; that many ports
//	answer:   a uint16 length; the links' names with spaces between; an Exit for each port of the question
//
// An empty question only asks whether the bridge is there.
package probe

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// MostPorts is how many one message may ask about.
const MostPorts = 4096

// A link's name goes into the log with each flow that it carries.
const longestName = 64

var errMalformed = errors.New("the probe is malformed or too large")

// Question asks by which links a switch would send on a pair's packets, for some source ports.
type Question struct {
	events.Pair
	In    events.Name // the link by which they arrive
	Ports []events.UDPPort
}

// An Exit is 1 for the first of a switch's links, and so on.
type Exit uint16

// The exits that are no link.
const (
	NoRoute Exit = 0
	Unknown Exit = 0xFFFF
)

// Forwarding is what a bridge can find out of its switch.
type Forwarding interface {
	Links() []events.Name
	// Exits fills in one for each port.
	Exits(q Question, exits []Exit) error
}

// Append adds a question to a message.
func (q *Question) Append(message []byte) []byte {
	for _, address := range [...]netip.Addr{q.From, q.To} {
		message, _ = address.WithZone("").AppendBinary(append(message, byte(address.BitLen()/8))) // it cannot fail
	}
	in := q.In[:min(len(q.In), 0xFF)]
	message = append(append(message, byte(len(in))), in...)
	return appendNumbers(binary.BigEndian.AppendUint16(message, uint16(len(q.Ports))), q.Ports)
}

// read takes the first question of a message, and returns the rest.
func (q *Question) read(message []byte) (rest []byte, err error) {
	var fields [3][]byte
	for i := range fields {
		if len(message) == 0 || len(message) < 1+int(message[0]) {
			return nil, errMalformed
		}
		fields[i], message = message[1:1+int(message[0])], message[1+int(message[0]):]
	}
	q.From, _ = netip.AddrFromSlice(fields[0])
	q.To, _ = netip.AddrFromSlice(fields[1])
	ports, rest, whole := cut(message, 2)
	if !whole || !q.From.IsValid() || !q.To.IsValid() {
		return nil, errMalformed
	}
	if string(q.In) != string(fields[2]) {
		q.In = events.Name(fields[2])
	}
	q.Ports = readNumbers(q.Ports, ports)
	return rest, nil
}

// Answer returns a switch's answer to a message of questions.
func Answer(f Forwarding, message []byte) ([]byte, error) {
	answer := make([]byte, 2, 512+len(message))
	for _, link := range f.Links() {
		answer = append(append(answer, link...), ' ')
	}
	if len(answer)-2 > 0xFFFF {
		return nil, errors.New("the switch has too many links")
	}
	binary.BigEndian.PutUint16(answer, uint16(len(answer)-2))
	var q Question
	var exits []Exit
	for asked := 0; len(message) > 0; {
		rest, err := q.read(message)
		asked += max(1, len(q.Ports))
		if err != nil || asked > MostPorts {
			return nil, errMalformed
		}
		exits = slices.Grow(exits[:0], len(q.Ports))[:len(q.Ports)]
		clear(exits)
		if err := f.Exits(q, exits); err != nil {
			return nil, err
		}
		message, answer = rest, appendNumbers(answer, exits)
	}
	return answer, nil
}

// Reply is an answer that was read. It keeps its memory for the next.
type Reply struct {
	Links []events.Name
	Exits []Exit
	names string
}

// Read takes the answer about so many ports, and says whether Links has changed.
func (r *Reply) Read(answer []byte, ports int) (otherLinks bool, err error) {
	names, exits, whole := cut(answer, 1)
	if !whole || len(exits) != 2*ports {
		return false, errMalformed
	}
	r.Exits = readNumbers(r.Exits, exits)
	if r.names == string(names) {
		return false, nil
	}
	var links []events.Name
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), " "), " ") {
		if len(name) > longestName {
			return false, errMalformed
		}
		links = append(links, events.Name(name))
	}
	r.names, r.Links = string(names), links
	return true, nil
}

// cut takes a count, and as many items of a size.
func cut(message []byte, size int) (items, rest []byte, whole bool) {
	if len(message) < 2 {
		return nil, nil, false
	}
	end := 2 + size*int(binary.BigEndian.Uint16(message))
	if len(message) < end {
		return nil, nil, false
	}
	return message[2:end], message[end:], true
}

func appendNumbers[Number ~uint16](message []byte, numbers []Number) []byte {
	for _, number := range numbers {
		message = binary.BigEndian.AppendUint16(message, uint16(number))
	}
	return message
}

func readNumbers[Number ~uint16](old []Number, message []byte) []Number {
	numbers := slices.Grow(old[:0], len(message)/2)[:len(message)/2]
	for i := range numbers {
		numbers[i] = Number(binary.BigEndian.Uint16(message[2*i:]))
	}
	return numbers
}
