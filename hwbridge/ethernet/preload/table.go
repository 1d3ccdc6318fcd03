package preload

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// The layout of a table, as c/bridge.c writes it: a header, and a record in each slot.
const (
	magic        = 0x31436f52
	headerSize   = 144
	recordSize   = 48
	maxSlots     = 8192
	maxTableSize = headerSize + maxSlots*recordSize
)

// A table is the file in which one process lists its connections. Its owner may have written anything.
type table []byte

// errNotLive says that a file is no running process's table.
var errNotLive = errors.New("not the table of a running process")

// readTable reads a user's table into a buffer, if its process still holds the lock.
func readTable(path string, uid uint32, buffer *[maxTableSize]byte) (table, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) {
		return nil, err
	}
	if err != nil {
		return nil, errNotLive
	}
	defer file.Close()
	about, err := file.Stat()
	if err != nil {
		return nil, err
	}
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock); err != nil {
		return nil, err
	}
	if !about.Mode().IsRegular() || owner(about) != uid || about.Size() > maxTableSize || lock.Type == unix.F_UNLCK {
		return nil, errNotLive
	}
	content := buffer[:about.Size()]
	_, err = io.ReadFull(file, content)
	return content, err
}

func owner(file fs.FileInfo) uint32 { return file.Sys().(*syscall.Stat_t).Uid }

// slots is 0 for a table of another layout.
func (t table) slots() int {
	if len(t) < headerSize || binary.NativeEndian.Uint64(t) != magic {
		return 0
	}
	return (len(t) - headerSize) / recordSize
}

// record returns a free slot's record for any that the table does not have.
func (t table) record(slot int) record {
	if slot >= t.slots() {
		return record{}
	}
	return record(t[headerSize+slot*recordSize:])
}

// changedSlots compares many records at a time, since few differ.
func changedSlots(before, after table) (slots []int) {
	const block = 64
	both, either := min(before.slots(), after.slots()), max(before.slots(), after.slots())
	for first := 0; first < either; first += block {
		from, to := headerSize+first*recordSize, headerSize+(first+block)*recordSize
		if first+block <= both && bytes.Equal(before[from:to], after[from:to]) {
			continue
		}
		for slot := first; slot < first+block; slot++ {
			if before.record(slot) != after.record(slot) {
				slots = append(slots, slot)
			}
		}
	}
	return slots
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_./-]+`)

// job returns the name that the process's environment gave, or else the user's and the program's, made plain.
func (t table) job(user string) events.Name {
	text := func(field []byte) string {
		field, _, _ = bytes.Cut(field, []byte{0})
		return string(field)
	}
	name := cmp.Or(text(t[8:80]), user+"-"+text(t[80:headerSize]))
	name = strings.TrimLeft(notInName.ReplaceAllString(name, "_"), "_./-")
	return events.Name(cmp.Or(name[:min(len(name), 64)], "unnamed"))
}

// A record is one connection: its serial, two GIDs, its label, and whether it is connected yet.
type record [recordSize]byte

// serial is 0 in a free slot.
func (r record) serial() uint64 { return binary.NativeEndian.Uint64(r[:]) }

// identity is the part that stays the same for as long as the connection lasts.
func (r record) identity() [40]byte { return [40]byte(r[:]) }

func (r record) pair() events.Pair {
	from, to := netip.AddrFrom16([16]byte(r[8:])), netip.AddrFrom16([16]byte(r[24:]))
	return events.Pair{From: from.Unmap(), To: to.Unmap()}
}

// port is 0 until the queue pair is connected.
func (r record) port() events.UDPPort {
	if binary.NativeEndian.Uint32(r[44:]) == 0 {
		return 0
	}
	return ethernet.FlowLabel(binary.NativeEndian.Uint32(r[40:])).Port()
}
