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
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/google/renameio/v2"
)

// A report is a command's result. Its fields are its JSON.
type report interface{ rows() []row }

// A row is a label and a value, for people. One with no value is left out.
type row struct{ label, value string }

func (c *call) print(r report) error {
	if c.JSON {
		return printLine(c.out, r)
	}
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	for _, row := range r.rows() {
		if row.value != "" {
			fmt.Fprintf(table, "%s\t%s\n", row.label, row.value)
		}
	}
	return table.Flush()
}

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
func count[N ~int | ~uint64](n N) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return count(n) + " " + many
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05.000 -07:00") }

// seconds is a duration that is a plain number in JSON.
type seconds float64

func since(began time.Time) seconds { return seconds(time.Since(began).Seconds()) }

func (s seconds) String() string {
	return time.Duration(s * 1e9).Round(10 * time.Microsecond).String()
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
