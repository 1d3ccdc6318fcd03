package embedded

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/minio/highwayhash"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
)

// JetStream keeps a stream as numbered files of records. A record is its length, sequence, time and subject's
// length, all little-endian; the subject; the headers' length, if there are any; the headers and data; and a hash.
const (
	recordHead = 22
	recordHash = 8
	hasHeaders = 1 << 31 // in the length
	erased     = 1 << 63 // in the sequence
	tombstone  = 1 << 62 // in the sequence of a message that was purged, and may still be in an earlier file
)

func streamFolder(d Dir, fabric events.Fabric) string {
	return d.Path(logFolder, "jetstream", server.DEFAULT_GLOBAL_ACCOUNT, "streams", fabric.Stream())
}

// newHash returns JetStream's checksum for the file that it knows by a name.
func newHash(name string) hash.Hash {
	key := sha256.Sum256([]byte(name))
	sum, _ := highwayhash.New64(key[:]) // the key has the right size
	return sum
}

// A block is one of the files, open to read. It stays as it was opened, whatever a server appends or deletes.
type block struct {
	file   *os.File
	about  fs.FileInfo
	number int
	name   string     // for its checksums
	first  events.Seq // 0 if no message can be read
}

func openBlock(folder string, fabric events.Fabric, number int) (b *block, err error) {
	b = &block{number: number, name: fmt.Sprint(fabric.Stream(), "-", number)}
	b.file, err = os.Open(filepath.Join(folder, fmt.Sprint(number, ".blk")))
	if err != nil {
		return nil, err
	}
	b.about, err = b.file.Stat()
	if err != nil {
		return nil, errors.Join(err, b.file.Close())
	}
	var length [4]byte
	_, _ = b.file.ReadAt(length[:], 0) // a failure shows when all is read
	b.first = b.read(int64(binary.LittleEndian.Uint32(length[:]) &^ hasHeaders)).first
	if b.first == 0 {
		b.first = b.readAll().first
	}
	return b, nil
}

// contents are a block's messages, up to its first flaw.
type contents struct {
	first   events.Seq
	records []record
	purged  events.Seq // the highest tombstone
	flaw    flaw
}

func (b *block) readAll() contents { return b.read(b.about.Size()) }

func (b *block) read(size int64) contents {
	data := make([]byte, min(size, b.about.Size()))
	if _, err := b.file.ReadAt(data, 0); err != nil {
		return contents{flaw: unreadable}
	}
	return parseBlock(data, b.name)
}

// A record is one that was found valid.
type record []byte

func (r record) subject() []byte {
	return r[recordHead : recordHead+int(binary.LittleEndian.Uint16(r[20:]))]
}

func (r record) message() *jetstream.RawStreamMsg {
	m := &jetstream.RawStreamMsg{Subject: string(r.subject()), Sequence: binary.LittleEndian.Uint64(r[4:])}
	m.Time = time.Unix(0, int64(binary.LittleEndian.Uint64(r[12:]))).UTC()
	m.Data = r[recordHead+len(m.Subject) : len(r)-recordHash]
	if binary.LittleEndian.Uint32(r)&hasHeaders != 0 {
		end := min(len(m.Data), 4+int(binary.LittleEndian.Uint32(m.Data)))
		m.Header, _ = nats.DecodeHeadersMsg(m.Data[4:end]) // any client may have written them
		m.Data = m.Data[end:]
	}
	return m
}

func blockNumbers(folder string) (numbers []int, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		var number int
		if _, err := fmt.Sscanf(entry.Name(), "%d.blk\n", &number); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

type flaw string

const (
	torn       flaw = "is cut off in"
	changed    flaw = "was changed in"
	unreadable flaw = "cannot be read from"
	missing    flaw = "is missing before the next in"
)

func parseBlock(data []byte, name string) (c contents) {
	for sum := newHash(name); len(data) > 0; {
		var next record
		next, c.flaw = firstRecord(data, sum)
		if c.flaw != "" {
			break
		}
		data = data[len(next):]
		switch seq := events.Seq(binary.LittleEndian.Uint64(next[4:])); {
		case seq&tombstone != 0:
			c.purged = max(c.purged, seq&^tombstone)
		case seq&erased != 0 || seq == 0:
		case c.first != 0 && seq != c.first+events.Seq(len(c.records)):
			c.flaw = missing
			return c
		default:
			c.first, c.records = cmp.Or(c.first, seq), append(c.records, next)
		}
	}
	return c
}

func firstRecord(data []byte, sum hash.Hash) (record, flaw) {
	if len(data) < recordHead {
		return nil, torn
	}
	size := int(binary.LittleEndian.Uint32(data) &^ hasHeaders)
	switch {
	case size > len(data):
		return nil, torn
	case validRecord(data[:size], sum):
		return data[:size], ""
	case bytes.HasSuffix(data, make([]byte, recordHash)): // the file grew, and the power failed before it was written
		return nil, torn
	}
	return nil, changed
}

func validRecord(record []byte, sum hash.Hash) bool {
	if len(record) < recordHead {
		return false
	}
	subjectEnd := recordHead + int(binary.LittleEndian.Uint16(record[20:]))
	begins, ends := subjectEnd, len(record)-recordHash
	if binary.LittleEndian.Uint32(record)&hasHeaders != 0 {
		begins += 4
	}
	if begins > ends {
		return false
	}
	sum.Reset()
	sum.Write(record[4:20])
	sum.Write(record[recordHead:subjectEnd])
	sum.Write(record[begins:ends])
	return bytes.Equal(sum.Sum(nil), record[ends:]) &&
		(begins == subjectEnd || headersFit(record[begins:ends], binary.LittleEndian.Uint32(record[subjectEnd:])))
}

// headersFit checks the headers' length before an event, since the hash leaves that out.
func headersFit(content []byte, length uint32) bool {
	_, data, _ := bytes.Cut(content, []byte("\r\n\r\n"))
	return !bytes.HasPrefix(data, []byte(`{"sum":"`)) || int(length) == len(content)-len(data)
}
