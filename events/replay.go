package events

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/nats-io/nats.go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const longestLine = 2 * partSize

// Replay stores an exported log, with its sequences and times, on a server that has no events of that
// fabric. It tells progress of each event, and stops at the first line that was changed or is missing.
// Errors begin with name and the line.
func Replay(ctx context.Context, conn *nats.Conn, name string, r io.Reader, progress func(Event)) (*Log, error) {
	file := &exportFile{lines: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
	file.lines.Buffer(nil, longestLine)
	log, err := file.replay(ctx, conn, progress)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, max(file.number, 1), err)
	}
	return log, nil
}

type exportFile struct {
	lines  *bufio.Scanner
	number int
}

// next returns the next line that is not blank, or io.EOF.
func (f *exportFile) next() ([]byte, error) {
	for f.lines.Scan() {
		f.number++
		if line := bytes.TrimSpace(f.lines.Bytes()); len(line) > 0 {
			return line, nil
		}
	}
	if err := f.lines.Err(); err != nil {
		return nil, err
	}
	return nil, io.EOF
}

// head finds the first line, below whatever a terminal put above it.
func (f *exportFile) head() (head exportHead, err error) {
	const mostAbove = 100
	for head.Format != exportFormat {
		line, err := f.next()
		if err != nil || f.number > mostAbove {
			return head, errors.New("this is not a log written by `fabricctl export`")
		}
		_ = json.Unmarshal(line, &head) // any other line leaves Format as it is
	}
	if head.Version > exportVersion {
		return head, fmt.Errorf("the export has version %d, and this fabricctl reads up to %d: upgrade", head.Version, exportVersion)
	}
	return head, nil
}

func (f *exportFile) replay(ctx context.Context, conn *nats.Conn, progress func(Event)) (*Log, error) {
	head, err := f.head()
	if err != nil {
		return nil, err
	}
	log, err := Create(ctx, conn, head.Fabric)
	if err != nil {
		return nil, err
	}
	links, stored := newChain(0), Head{}
	for {
		line, err := f.next()
		if err == io.EOF {
			return nil, &Damage{stored.Seq + 1, "or the closing line is missing: the file was cut short"}
		}
		if err != nil {
			return nil, err
		}
		if bytes.HasPrefix(line, []byte(`{"end":`)) {
			return log, errors.Join(links.end(), f.close(line, exportTail{stored, head.Fabric}))
		}
		m, err := unsealLine(line, stored.Seq+1)
		if err != nil {
			return nil, err
		}
		event, err := links.add(m)
		if err != nil {
			return nil, err
		}
		if err := log.restore(ctx, m); err != nil {
			return nil, err
		}
		if stored = (Head{m.seq, m.sum}); event != nil {
			if err := event.Decode(); err != nil {
				return nil, err
			}
			progress(*event)
		}
	}
}

func unsealLine(line []byte, expected Seq) (message, error) {
	rest, opens := bytes.CutPrefix(line, []byte(seqOpens))
	number, rest, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseUint(string(number), 10, 64)
	if !opens || err != nil {
		return message{}, &Damage{expected, "should be on this line"}
	}
	return unseal(Seq(seq), append([]byte("{"), rest...))
}

func (f *exportFile) close(line []byte, want exportTail) error {
	if wanted, _ := json.Marshal(want); !bytes.Equal(line, wanted) {
		return &Damage{want.End.Seq, "is the last here, but the closing line says otherwise"}
	}
	for {
		line, err := f.next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if line[0] == '{' { // a prompt is no matter, but events would be lost
			return errors.New("there is more behind the closing line")
		}
	}
}

func (l *Log) restore(ctx context.Context, m message) error {
	ack, err := l.js.Publish(ctx, l.fabric.Subject(m.Author, m.Kind), m.raw)
	if err == nil && Seq(ack.Sequence) != m.seq {
		return fmt.Errorf("the log of fabric %q is not empty", l.fabric)
	}
	return err
}
