package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/google/renameio/v2"

	"github.com/fabricctl/fabricctl/projector/history"
)

// A report is a command's result. Its fields are its JSON.
type report interface{ rows() []row }

// A row is a label and a value, for people. One with no value is left out.
type row struct{ label, value string }

func (c *call) print(r report) error {
	if c.JSON {
		return printLine(c.out, r)
	}
	s := newSheet(c.out)
	s.rows(r.rows()...)
	return s.table.Flush()
}

// A page is a result that is more than labels and values. Its fields are its JSON.
type page interface{ write(*sheet) }

func (c *call) show(p page) error {
	if c.JSON {
		return printLine(c.out, p)
	}
	s := newSheet(c.out)
	p.write(s)
	return s.table.Flush()
}

// A sheet aligns the cells of consecutive lines. A line of one cell, or none, parts two tables.
type sheet struct{ table *tabwriter.Writer }

func newSheet(w io.Writer) *sheet { return &sheet{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (s *sheet) line(cells ...string) {
	fmt.Fprintln(s.table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func (s *sheet) rows(rows ...row) {
	for _, row := range rows {
		if row.value != "" {
			s.line(row.label, row.value)
		}
	}
}

func number[N ~uint8 | ~uint16 | ~uint64](n N) string { return strconv.FormatUint(uint64(n), 10) }

func listed(label string, values []string) (rows []row) {
	for _, value := range values {
		rows, label = append(rows, row{label, value}), ""
	}
	return rows
}

// printLine writes one line of JSON, in which no character can act on a terminal.
func printLine[Value any](w io.Writer, value Value) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var line []byte
	for {
		at := bytes.IndexFunc(text, func(r rune) bool { return r > '~' && !unicode.IsGraphic(r) })
		if at < 0 {
			_, err := w.Write(append(append(line, text...), '\n'))
			return err
		}
		hidden := bytes.Runes(text[at:min(at+4, len(text))])[:1]
		line, text = append(line, text[:at]...), text[at+len(string(hidden)):]
		for _, unit := range utf16.Encode(hidden) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
}

// count writes a number with its thousands apart.
func count[N ~int | ~uint64](n N) string { return history.Count(int(n)) }

func counted(n int, one, many string) string { return history.Counted(n, one, many) }

func localTime(t time.Time) string { return t.Local().Format(history.TimeLayout) }

// seconds is a duration that is a plain number in JSON.
type seconds float64

func since(began time.Time) seconds { return seconds(time.Since(began).Seconds()) }

func (s seconds) String() string {
	return history.Span(time.Duration(s * 1e9))
}

// progress returns a function that tells of work, but only once that has taken a while.
func (c *call) progress() func(doing string) {
	const every = time.Second
	told := time.Now()
	return func(doing string) {
		if time.Since(told) >= every {
			fmt.Fprintln(c.log, doing+"...")
			told = time.Now()
		}
	}
}

// writeFile replaces a file whole or not at all. A device or a pipe is written as it is.
func writeFile(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer file.Cleanup()
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
