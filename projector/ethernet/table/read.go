// Package table reads what was measured of switches that have no bridge:
//
//	host  NAME ADDRESS SWITCH:LINK
//	cable SWITCH:LINK SWITCH:LINK [down]
//	ports SWITCH:LINK FROM TO PORT...
package table

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/formats"
)

const (
	maxBytes        = 128 << 20
	maxLinks        = 1 << 18 // and hosts
	maxMeasurements = 1 << 20
	maxPorts        = 1 << 24
)

// Load reads a table from a file.
func Load(path string) (*events.Ethernet, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(path, file)
}

func read(name string, file io.Reader) (*events.Ethernet, error) {
	t := newTable()
	take := func(number int, line string) (bool, error) { return t.take(number, words(line)) }
	err := formats.EachLine(name, file, maxBytes, take)
	if err != nil {
		return nil, err
	}
	if len(t.links) == 0 {
		const empty = "%s: it has no host and no cable; expected lines such as `cable leaf1:swp49 spine1:swp1`"
		return nil, fmt.Errorf(empty, name)
	}
	for _, measured := range t.measured {
		if err := t.sample(measured); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, measured.line, err)
		}
	}
	return t.event(), nil
}

// words also parts a line as a spreadsheet saves it.
func words(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
}

var endPattern = regexp.MustCompile(`^[A-Za-z][\w.-]*:\w[\w./-]*$`)

// looksLikeEnd spares most words the pattern, which would be slow on a huge file of prose.
func looksLikeEnd(word string) bool {
	return strings.Contains(word, ":") && endPattern.MatchString(word)
}

// take says whether a line belongs to the format, which a prompt does not.
func (t *table) take(line int, words []string) (bool, error) {
	switch {
	case len(words) == 0:
		return false, nil
	case max(len(t.spelling), len(t.hosts)) > maxLinks:
		return true, fmt.Errorf("more links or hosts than the limit of %d", maxLinks)
	case len(t.measured) > maxMeasurements:
		return true, fmt.Errorf("more lines of ports than the limit of %d", maxMeasurements)
	}
	switch strings.ToLower(words[0]) {
	case "host":
		return true, t.host(words[1:])
	case "cable":
		return true, t.cable(words[1:])
	case "ports":
		return true, t.ports(line, words[1:])
	}
	if slices.ContainsFunc(words, looksLikeEnd) {
		return true, fmt.Errorf("a line begins with host, cable or ports, not %.40q", words[0])
	}
	return false, nil
}
