package stream

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

const (
	maxLinesAbove   = 100      // lines that a terminal put above the first
	maxBytesBetween = 16 << 20 // bytes between two events
)

// ErrNotExport means that a file is of some other kind.
var ErrNotExport = errors.New("this is not a log written by `fabricctl export`")

// errEnough ends a scan whose caller wants no more.
var errEnough = errors.New("the caller wants no more")

// Exported yields the events of an exported log. It ends with a *Damage at the first line that was changed or is
// missing. Errors begin with name and the line.
func Exported(name string, r io.Reader) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		file := newExportFile(name, r)
		err := file.open()
		if err == nil {
			err = file.scan(func(event events.Event, _ []wire.Message) error {
				if !yield(event, nil) {
					return errEnough
				}
				return nil
			})
		}
		if err != nil && err != errEnough {
			yield(events.Event{}, file.locate(err))
		}
	}
}

// IsExport says whether a file begins as an export does, even a damaged one.
func IsExport(r io.Reader) bool { return newExportFile("", r).open() != ErrNotExport }

type exportFile struct {
	name    string
	lines   *bufio.Scanner
	number  int
	between int
	after   events.Seq // the last event that the file leaves out
	chain   *wire.Chain
	tail    exportTail // what the closing line must say, if it comes now
}

func newExportFile(name string, r io.Reader) *exportFile {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, wire.MaxLineSize)
	return &exportFile{name: name, lines: lines, chain: wire.NewChain("", 0)}
}

// damage blames the event that is expected next.
func (f *exportFile) damage(format string, args ...any) error {
	return &events.Damage{Seq: f.chain.Last() + 1, Problem: fmt.Sprintf(format, args...)}
}

func (f *exportFile) locate(err error) error {
	return fmt.Errorf("%s:%d: %w", f.name, max(f.number, 1), err)
}

// next returns the next line that is not blank, or io.EOF.
func (f *exportFile) next() ([]byte, error) {
	for f.lines.Scan() {
		f.number++
		line := bytes.TrimSpace(f.lines.Bytes())
		f.between += len(f.lines.Bytes()) + 1
		if bytes.HasPrefix(line, []byte("{")) {
			f.between = 0
		} else if f.between > maxBytesBetween {
			return nil, fmt.Errorf("more than %d MiB of the file is not part of the log", maxBytesBetween>>20)
		}
		if len(line) > 0 {
			return line, nil
		}
	}
	if err := f.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		f.number++
		return nil, f.damage("should be on this line, which is too long")
	} else if err != nil {
		return nil, err
	}
	return nil, io.EOF
}

// open finds the first line, below whatever a terminal put above it.
func (f *exportFile) open() (err error) {
	var head exportHead
	var line []byte
	for head.Format != exportFormat {
		line, err = f.next()
		if err != nil || f.number > maxLinesAbove {
			return ErrNotExport
		}
		if _, err := wire.UnsealLine(line, 1); err == nil {
			return f.damage("or the opening line before it is changed or missing")
		}
		_ = json.Unmarshal(line, &head) // any other line leaves Format as it is
	}
	if bits.OnesCount(uint(head.Version^wholeVersion)) == 1 { // no later version will have such a number
		return f.damage("has a changed opening line before it: there is no version %d", head.Version)
	}
	if head.Version > laterVersion {
		const tooNew = "the export has version %d, and this fabricctl reads up to %d: upgrade"
		return fmt.Errorf(tooNew, head.Version, laterVersion)
	}
	wanted, _ := json.Marshal(newExportHead(head.Fabric, head.After))
	if !bytes.Equal(line, wanted) || head.Fabric.Validate() != nil {
		return f.damage("has a changed opening line before it")
	}
	f.after, f.chain = head.After, wire.NewChain(head.Fabric, head.After)
	f.tail = exportTail{Head{Seq: head.After}, head.Fabric}
	return nil
}

// scan visits each event once it is checked and decoded, up to the closing line.
func (f *exportFile) scan(visit func(events.Event, []wire.Message) error) error {
	for {
		line, err := f.next()
		if err == io.EOF {
			return f.damage("or the closing line is missing: the file was cut short")
		} else if err != nil {
			return err
		}
		done, err := f.take(line)
		if err != nil {
			return err
		}
		for _, e := range done {
			event, err := decode(e)
			if err != nil {
				return err
			}
			if err := visit(event, e.Messages); err != nil {
				return err
			}
		}
		if bytes.HasPrefix(line, []byte(tailOpens)) {
			more, err := f.close(line)
			if !more {
				return err
			}
		}
	}
}

func (f *exportFile) take(line []byte) ([]wire.Entry, error) {
	if bytes.HasPrefix(line, []byte(tailOpens)) {
		return f.chain.End()
	}
	m, err := wire.UnsealLine(line, f.chain.Last()+1)
	if err != nil {
		return nil, err
	}
	f.tail.End = Head{m.Seq, m.Sum}
	return f.chain.Add(m)
}

// close takes the closing line, and says whether an export follows that goes on from there.
func (f *exportFile) close(line []byte) (more bool, err error) {
	wanted, _ := json.Marshal(f.tail)
	if !bytes.Equal(line, wanted) {
		return false, f.damage("is not here, but the closing line says otherwise, or was changed")
	}
	sequel, _ := json.Marshal(newExportHead(f.tail.Fabric, f.tail.End.Seq))
	for {
		line, err := f.next()
		switch {
		case err == io.EOF:
			return false, nil
		case err != nil:
			return false, err
		case bytes.Equal(line, sequel):
			f.tail.End.Sum = ""
			return true, nil
		case line[0] == '{': // a prompt is no matter, but events would be lost
			const more = "there is more behind the closing line, and it is no export that begins with event %d"
			return false, fmt.Errorf(more, f.tail.End.Seq+1)
		}
	}
}
