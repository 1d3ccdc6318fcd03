// Package table reads what was measured of switches that have no bridge:
//
//	host  NAME ADDRESS SWITCH:LINK
//	cable SWITCH:LINK SWITCH:LINK [down]
//	ports SWITCH:LINK FROM TO PORT...
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// Load reads a table from a file. It reads it twice, first only for the limits.
func Load(path string) (*events.Ethernet, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return readStream(path, file)
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("%s: it is larger than the limit of %d MiB", path, maxBytes>>20)
	}
	return read(path, file, io.NewSectionReader(file, 0, info.Size()))
}

func readStream(name string, stream io.Reader) (*events.Ethernet, error) {
	kept := new(spool)
	return read(name, io.TeeReader(stream, kept), kept)
}

// A spool keeps what is written to it, to be read once. Unlike a bytes.Buffer, it never holds it twice.
type spool struct{ net.Buffers }

func (s *spool) Write(text []byte) (int, error) {
	s.Buffers = append(s.Buffers, bytes.Clone(text))
	return len(text), nil
}

func read(name string, first, again io.Reader) (*events.Ethernet, error) {
	if err := parse(name, first, newTally()); err != nil {
		return nil, err
	}
	t := newTable()
	if err := parse(name, again, t); err != nil {
		return nil, err
	}
	if len(t.links) == 0 {
		const empty = "%s: it has no host and no cable; expected lines such as `cable leaf1:swp49 spine1:swp1`"
		return nil, fmt.Errorf(empty, name)
	}
	all := t.devices()
	samples, line, err := t.samples()
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, line, err)
	}
	all.Samples = samples
	return all, nil
}

// A receiver takes a table's lines. It must not keep the ranges.
type receiver interface {
	host(name, address, end string) error
	cable(one, other string, down bool) error
	measure(line int, end, from, to string, ranges []portRange) error
}

type parser struct {
	receiver
	words  []string
	ranges []portRange
}

func parse(name string, file io.Reader, to receiver) error {
	return formats.EachLine(name, file, maxBytes, (&parser{receiver: to}).take)
}

// isSeparator also parts a line as a spreadsheet saves it.
func isSeparator(r rune) bool {
	return r == ',' || r == ';' || r == '"' || (r <= ' ' || r > unicode.MaxASCII) && unicode.IsSpace(r)
}

var endPattern = regexp.MustCompile(`^[A-Za-z][\w.-]*:\w[\w./-]*$`)

// looksLikeEnd spares most words the pattern, which would be slow on a huge file of prose.
func looksLikeEnd(word string) bool {
	return strings.Contains(word, ":") && endPattern.MatchString(word)
}

// take says whether a line belongs to the format, which a prompt does not.
func (p *parser) take(number int, line string) (bool, error) {
	line, _, _ = strings.Cut(line, "#")
	p.words = slices.AppendSeq(p.words[:0], strings.FieldsFuncSeq(line, isSeparator))
	if len(p.words) == 0 {
		return false, nil
	}
	switch words := p.words[1:]; strings.ToLower(p.words[0]) {
	case "host":
		if len(words) != 3 {
			return true, errors.New("expected `host NAME ADDRESS SWITCH:LINK`")
		}
		return true, p.host(words[0], words[1], words[2])
	case "cable":
		down := len(words) == 3 && strings.EqualFold(words[2], "down")
		if len(words) != 2 && !down {
			return true, errors.New("expected `cable SWITCH:LINK SWITCH:LINK`, and `down` if it is")
		}
		return true, p.cable(words[0], words[1], down)
	case "ports":
		return true, p.ports(number, words)
	}
	if slices.ContainsFunc(p.words, looksLikeEnd) {
		return true, fmt.Errorf("a line begins with host, cable or ports, not %.40q", p.words[0])
	}
	return false, nil
}

func (p *parser) ports(line int, words []string) error {
	if len(words) < 4 {
		return errors.New("expected `ports SWITCH:LINK FROM TO PORT...`")
	}
	p.ranges = p.ranges[:0]
	for _, word := range words[3:] {
		low, high, isRange := strings.Cut(word, "-")
		first := parsePort(low)
		last := first
		if isRange {
			last = parsePort(high)
		}
		if first < events.FirstUDPPort || last < first {
			const notAPort = "%.40q is not a source port from %d to %d, nor a range of them"
			return fmt.Errorf(notAPort, word, events.FirstUDPPort, events.LastUDPPort)
		}
		p.ranges = append(p.ranges, portRange{first, last})
	}
	return p.measure(line, words[0], words[1], words[2], p.ranges)
}

// A portRange includes both.
type portRange struct{ first, last events.UDPPort }

// parsePort returns 0 for what is no port.
func parsePort(word string) events.UDPPort {
	port, err := strconv.Atoi(word) // the faster by far
	if err != nil {
		hexadecimal, _ := strconv.ParseUint(word, 0, 31)
		port = int(hexadecimal)
	}
	if port < 0 || port > int(events.LastUDPPort) {
		return 0
	}
	return events.UDPPort(port)
}
