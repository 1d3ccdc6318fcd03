// Package table reads what was measured of switches that have no bridge:
//
//	host  NAME ADDRESS SWITCH:LINK
//	cable SWITCH:LINK SWITCH:LINK [down]
//	ports SWITCH:LINK FROM TO PORT...
package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fabricctl/fabricctl/events"
)

const (
	mostBytes = 128 << 20
	mostLine  = 256 << 10 // room for every port
	mostPorts = 1 << 24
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
	limited := &io.LimitedReader{R: file, N: mostBytes + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, encodings.BOMOverride(encodings.UTF8.NewDecoder())))
	lines.Buffer(nil, mostLine)
	t, number := newTable(), 0
	for lines.Scan() && limited.N > 0 {
		for line := range strings.SplitSeq(strings.TrimRight(lines.Text(), "\r"), "\r") {
			number++
			if err := t.take(number, words(line)); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, number, err)
			}
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is longer than the limit of %d KiB; is this a text file?", name, number+1, mostLine>>10)
	case lines.Err() != nil:
		return nil, lines.Err()
	case limited.N == 0:
		return nil, fmt.Errorf("%s: it is larger than the limit of %d MiB", name, mostBytes>>20)
	case len(t.links) == 0:
		return nil, fmt.Errorf("%s: it has no host and no cable; expected lines such as `cable leaf1:swp49 spine1:swp1`", name)
	}
	for _, measured := range t.measured {
		if err := t.sample(measured); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, measured.line, err)
		}
	}
	return t.event(), nil
}

var terminalCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// words also parts a line as a spreadsheet saves it.
func words(line string) []string {
	line, _, _ = strings.Cut(terminalCode.ReplaceAllString(line, ""), "#")
	return strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
}

var looksLikeEnd = regexp.MustCompile(`^[A-Za-z][\w.-]*:\w[\w./-]*$`)

// take passes over a line that is foreign to the format, such as a prompt.
func (t *table) take(line int, words []string) error {
	if len(words) == 0 {
		return nil
	}
	switch strings.ToLower(words[0]) {
	case "host":
		return t.host(words[1:])
	case "cable":
		return t.cable(words[1:])
	case "ports":
		return t.ports(line, words[1:])
	}
	if slices.ContainsFunc(words, looksLikeEnd.MatchString) {
		return fmt.Errorf("a line begins with host, cable or ports, not %.40q", words[0])
	}
	return nil
}
