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
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	longestLine  = 2 * partSize
	mostStray    = 16 << 20 // bytes between two events
	restoreAhead = 1000     // messages
)

// Replay stores an exported log, with its sequences and times, on a server that has no events of that
// fabric. It shows each event to take, and ends before the first that it declines. It fails at the first line
// that was changed or is missing. Errors begin with name and the line.
func Replay(ctx context.Context, conn *nats.Conn, name string, r io.Reader, take func(Event) bool) (*Log, error) {
	file := &exportFile{lines: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
	file.lines.Buffer(nil, longestLine)
	log, err := file.replay(ctx, conn, take)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, max(file.number, 1), err)
	}
	return log, nil
}

type exportFile struct {
	lines  *bufio.Scanner
	number int
	stray  int
}

// next returns the next line that is not blank, or io.EOF.
func (f *exportFile) next() ([]byte, error) {
	for f.lines.Scan() {
		f.number++
		line := bytes.TrimSpace(f.lines.Bytes())
		if f.stray += len(f.lines.Bytes()) + 1; bytes.HasPrefix(line, []byte("{")) {
			f.stray = 0
		} else if f.stray > mostStray {
			return nil, fmt.Errorf("more than %d MiB of the file is not part of the log", mostStray>>20)
		}
		if len(line) > 0 {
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

func (f *exportFile) replay(ctx context.Context, conn *nats.Conn, take func(Event) bool) (*Log, error) {
	head, err := f.head()
	if err != nil {
		return nil, err
	}
	log, err := Create(ctx, conn, head.Fabric)
	if err != nil {
		return nil, err
	}
	var due []message
	links, read, weight := newChain(0), Head{}, 0
	for {
		event, parts, err := f.event(links, exportTail{read, head.Fabric})
		if err != nil {
			return nil, err
		}
		if event == nil || !take(*event) {
			return log, log.restore(ctx, due)
		}
		read, due, weight = Head{event.Seq, event.Sum}, append(due, parts...), weight+len(event.Data)
		if len(due) >= restoreAhead || weight >= readAhead {
			if err := log.restore(ctx, due); err != nil {
				return nil, err
			}
			due, weight = nil, 0
		}
	}
}

// event returns the next event and its messages, or none at the closing line, which must be tail.
func (f *exportFile) event(links *chain, tail exportTail) (event *Event, parts []message, err error) {
	for event == nil {
		line, err := f.next()
		if err == io.EOF {
			return nil, nil, &Damage{links.last + 1, "or the closing line is missing: the file was cut short"}
		}
		if err != nil {
			return nil, nil, err
		}
		if bytes.HasPrefix(line, []byte(`{"end":`)) {
			return nil, nil, errors.Join(links.end(), f.close(line, tail))
		}
		m, err := unsealLine(line, links.last+1)
		if err != nil {
			return nil, nil, err
		}
		if event, err = links.add(m); err != nil {
			return nil, nil, err
		}
		parts = append(parts, m)
	}
	return event, parts, event.Decode()
}

func unsealLine(line []byte, expected Seq) (message, error) {
	rest, opens := bytes.CutPrefix(line, []byte(seqOpens))
	number, rest, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseUint(string(number), 10, 64)
	if !opens || err != nil {
		return message{}, &Damage{expected, "should be on this line"}
	}
	m, damage := unseal(Seq(seq), append([]byte("{"), rest...))
	if damage != nil {
		return m, damage
	}
	return m, nil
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

// restore stores messages without waiting for each in turn.
func (l *Log) restore(ctx context.Context, messages []message) (err error) {
	acks := make([]jetstream.PubAckFuture, len(messages))
	for i, m := range messages {
		if acks[i], err = l.js.PublishAsync(l.fabric.Subject(m.Author, m.Kind), m.raw); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*outagePatience)
	defer cancel()
	for i, future := range acks {
		select {
		case ack := <-future.Ok():
			if Seq(ack.Sequence) != messages[i].seq {
				return fmt.Errorf("the log of fabric %q is not empty", l.fabric)
			}
		case err := <-future.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
