// Package formats reads and writes the files of the InfiniBand tools: topologies, forwarding tables, service
// levels, host orders and lists of GUIDs.
//
// Readers pass over lines that are foreign to a format, such as prompts and warnings. A line that belongs to it
// but makes no sense is an error, which begins with the file's name and the line's number.
package formats

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLine    = 64 << 10
	maxForeign = 64 << 20 // bytes in foreign lines, so that a huge file of something else is soon refused

	maxListed    = 2 * maxAddresses // a node's GUID and a port's for each LID
	maxListFile  = 16 << 20
	maxSmallFile = 256 << 20 // topologies
	maxLargeFile = 64 << 30  // tables and levels, which grow with the square of the fabric
)

// errForeign is a parser's answer to a line that is not part of its format.
var errForeign = errors.New("foreign line")

// source is a file that is being read.
type source struct {
	name string
	io.Reader
	line int // the number of the current line
}

// load runs a reader on the file at path.
func load[T any](path string, read func(*source) (T, error)) (T, error) {
	file, err := os.Open(path)
	if err != nil {
		var none T
		return none, err
	}
	defer file.Close()
	return read(&source{name: path, Reader: file})
}

// eachLine passes each line that is not blank to parse, tidied and as UTF-8.
func (s *source) eachLine(maxSize int64, parse func(line cursor) error) error {
	lines := bufio.NewScanner(transform.NewReader(s, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	lines.Buffer(make([]byte, maxLine), maxLine)
	lines.Split(splitLines)
	var size, foreign int64
	for lines.Scan() {
		s.line++
		err, length := errForeign, int64(len(lines.Bytes())+1)
		if line := tidy(lines.Bytes()); len(line) > 0 {
			err = parse(line)
		}
		if err == errForeign {
			foreign += length
		} else if err != nil {
			return s.errorAt(s.line, "%w", err)
		}
		if size += length; size > maxSize {
			return s.errorf("it is larger than the limit of %d MiB", maxSize>>20)
		}
		if foreign > maxForeign {
			return s.errorf("more than %d MiB of it is not in the expected format", maxForeign>>20)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return s.errorAt(s.line+1, "the line is longer than the limit of %d KiB; is this a text file?", maxLine>>10)
	}
	return lines.Err()
}

// splitLines is bufio.ScanLines, except that a CR with more text after it ends a line as well.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	text := line
	if advance == 0 {
		text = data
	}
	if cr := bytes.IndexByte(text, '\r'); cr >= 0 && len(bytes.TrimRight(text, "\r")) > cr {
		return cr + 1, text[:cr], nil
	}
	return advance, line, err
}

var terminalCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// tidy removes what a terminal or a web page adds to text that is copied from it.
func tidy(line []byte) []byte {
	const escape, hardSpace = '\x1b', "\u00a0"
	if bytes.IndexByte(line, escape) >= 0 {
		line = terminalCode.ReplaceAll(line, nil)
	}
	if bytes.IndexByte(line, hardSpace[0]) >= 0 {
		line = bytes.ReplaceAll(line, []byte(hardSpace), []byte(" "))
	}
	return bytes.TrimSpace(line)
}

func (s *source) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", s.name, fmt.Errorf(format, args...))
}

func (s *source) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", s.name, line, fmt.Errorf(format, args...))
}

// lacks is the error for a file that holds nothing of what was wanted.
func (s *source) lacks(wanted string) error {
	if s.line == 0 {
		return s.errorf("the file is empty; expected %s", wanted)
	}
	return s.errorf("no line of it fits; expected %s", wanted)
}
