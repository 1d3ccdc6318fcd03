package embedded

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/minio/highwayhash"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricctl/fabricctl/events"
)

// JetStream keeps a stream as numbered files of records. A record is its length, sequence, time and subject's
// length, all little-endian; the subject; the headers' length, if there are any; the headers and data; and a hash.
const (
	recordHead  = 22
	recordHash  = 8
	hasHeaders  = 1 << 31 // in the length
	notAMessage = 3 << 62 // in the sequence of a tombstone or an erased record
)

// Inspect reads the log's files directly, and returns an *events.Damage for the first event that is changed,
// missing or cut off. JetStream cannot be asked: it truncates a damaged file as it opens it, and says nothing.
// A server may be running.
func Inspect(d Dir, fabric events.Fabric) error {
	head, err := d.Head() // first, since it never runs ahead of the files
	if err != nil {
		return err
	}
	folder := blockFolder(d, fabric)
	numbers, err := blockNumbers(folder)
	if err != nil {
		return err
	}
	var last events.Seq
	for i, number := range numbers {
		path := filepath.Join(folder, fmt.Sprint(number, ".blk"))
		content, err := os.ReadFile(path)
		if err != nil {
			return &events.Damage{Seq: last + 1, Problem: fmt.Sprintf("cannot be read: %v", err)}
		}
		var found flaw
		last, found = inspectBlock(content, fmt.Sprint(fabric.Stream(), "-", number), last)
		if found == "" {
			continue
		}
		if found == torn && i == len(numbers)-1 && last >= head.Seq {
			break // by a crash or a full disk, before it was acknowledged
		}
		return &events.Damage{Seq: last + 1, Problem: fmt.Sprintf("%s %s", found, path)}
	}
	if last < head.Seq {
		return head.CutOff(last)
	}
	return nil
}

func blockFolder(d Dir, fabric events.Fabric) string {
	return d.Path(logFolder, "jetstream", server.DEFAULT_GLOBAL_ACCOUNT, "streams", fabric.Stream(), "msgs")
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
	torn    flaw = "is cut off in"
	changed flaw = "was changed in"
	missing flaw = "is missing before the next in"
)

// inspectBlock returns the last of the valid records that follow one, and what is wrong behind it.
func inspectBlock(block []byte, name string, last events.Seq) (events.Seq, flaw) {
	key := sha256.Sum256([]byte(name))
	sum, _ := highwayhash.New64(key[:]) // the key has the right size
	for rest := block; len(rest) > 0; {
		if len(rest) < recordHead {
			return last, torn
		}
		size := int(binary.LittleEndian.Uint32(rest) &^ hasHeaders)
		if size > len(rest) {
			return last, torn
		}
		if !validRecord(rest[:size], sum) {
			// Zeros mean that the file grew, and the power failed before its data was written.
			if bytes.HasSuffix(rest, make([]byte, recordHash)) {
				return last, torn
			}
			return last, changed
		}
		seq := events.Seq(binary.LittleEndian.Uint64(rest[4:]))
		if seq&notAMessage == 0 && seq != 0 {
			if seq != last+1 {
				return last, missing
			}
			last = seq
		}
		rest = rest[size:]
	}
	return last, ""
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
