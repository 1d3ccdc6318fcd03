package preload

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	osuser "os/user"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// What one user may have on a host, beside a share of its connections. Further connections are not registered.
const (
	maxProcesses  = 1024
	maxSockets    = 512
	maxTableBytes = 16 << 20 // the bridge keeps a copy of each table, and a sparse file costs its owner nothing
)

const (
	// Linux tells of a file's last close just before it drops the lock, so each table is read again after this.
	rereadPause = 2 * time.Millisecond
	// A new table is empty until it is locked. One that stays so for this long was abandoned.
	maxEmptyAge = time.Minute
)

// A user has the processes of one uid. No user waits for another's lock or goroutine.
type user struct {
	uid    uint32
	folder string // of the tables
	share  *share
	bridge Bridge
	logger *slog.Logger

	name     func() string
	sockets  atomic.Int32 // that are open
	changed  changedTables
	warnings rate.Sometimes

	mu          sync.Mutex
	processes   map[string]*process // by the table's name
	connections int
	tableBytes  int
}

// A process is a table as it was last read, and the connections in it that are registered.
type process struct {
	name  string
	job   events.Name
	table table
	open  map[int]ethernet.Connection // by slot
}

func newUser(uid uint32, folder string, share *share, bridge Bridge, logger *slog.Logger) *user {
	name := func() string {
		account, err := osuser.LookupId(fmt.Sprint(uid))
		if err != nil || events.Name(account.Username).Validate() != nil {
			return fmt.Sprint(uid)
		}
		return account.Username
	}
	return &user{
		uid: uid, folder: folder, share: share, bridge: bridge, logger: logger, name: sync.OnceValue(name),
		warnings: rate.Sometimes{Interval: time.Minute}, processes: map[string]*process{},
	}
}

func (u *user) warnOfLimit(limit int, what string) {
	u.warnings.Do(func() {
		u.logger.Warn("a user is at a limit; further connections go ahead unchanged", "user", u.name(), what, limit)
	})
}

// follow reads the tables that change, until none does.
func (u *user) follow() {
	for names := u.changed.take(); len(names) > 0; names = u.changed.take() {
		u.refresh(names...)
		time.Sleep(rereadPause)
		u.refresh(names...)
	}
}

func (u *user) tables() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Keys(u.processes))
}

// refresh tells the bridge what has changed in some tables, and deletes those of processes that have ended.
func (u *user) refresh(names ...string) {
	for _, name := range names {
		u.mu.Lock()
		u.read(name)
		u.mu.Unlock()
	}
}

var buffers = sync.Pool{New: func() any { return new([maxTableSize]byte) }}

func (u *user) read(name string) {
	path, p := filepath.Join(u.folder, name), u.processes[name]
	buffer := buffers.Get().(*[maxTableSize]byte)
	defer buffers.Put(buffer)
	before, _ := os.Lstat(path) // first: what has content was locked by now
	content, err := readTable(path, u.uid, buffer)
	switch {
	case errors.Is(err, errNotLive):
		if p != nil {
			u.update(p, nil)
			u.tableBytes -= cap(p.table)
			delete(u.processes, name)
		}
		if before != nil && owner(before) == u.uid && !mayBeNew(before) {
			_ = os.Remove(path) // or the next sweep tries again
		}
	case err != nil: // the next sweep tries again
	case p != nil:
		u.update(p, content)
	case len(u.processes) >= maxProcesses:
		u.warnOfLimit(maxProcesses, "processes")
	case content.slots() > 0:
		p = &process{name: name, job: content.job(u.name()), open: map[int]ethernet.Connection{}}
		u.processes[name] = p
		u.update(p, content)
	}
}

func mayBeNew(file fs.FileInfo) bool {
	return file.Size() == 0 && time.Since(file.ModTime()) < maxEmptyAge
}

func (u *user) update(p *process, content table) {
	room := cap(p.table) + max(maxTableBytes-u.tableBytes, 0)
	if len(content) > room {
		u.warnOfLimit(maxTableBytes, "table_bytes")
		content = content[:room]
	}
	for _, slot := range changedSlots(p.table, content) {
		u.change(p, slot, p.table.record(slot), content.record(slot))
	}
	u.tableBytes -= cap(p.table)
	p.table = append(p.table[:0], content...)
	u.tableBytes += cap(p.table)
}

func (u *user) change(p *process, slot int, was, is record) {
	c, open := p.open[slot]
	if open && was.identity() != is.identity() {
		u.bridge.Close(c.ID)
		u.share.release(c.ID)
		delete(p.open, slot)
		u.connections--
		open = false
	}
	if is.serial() == 0 {
		return
	}
	if !open {
		c = ethernet.Connection{ID: u.id(p, slot, is), Job: p.job, User: u.name(), Pair: is.pair()}
		if !u.share.take(c.ID, u.connections) {
			u.warnOfLimit(u.connections, "connections")
			return
		}
		u.connections++
	}
	c.Port = is.port()
	p.open[slot] = c
	if c.Port != 0 {
		u.bridge.InUse(c)
	}
}

// id is the same after a restart. It has the 53 bits that JSON's numbers keep.
func (u *user) id(p *process, slot int, r record) events.ConnectionID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d/%x", u.uid, p.name, slot, r.identity()))
	return events.ConnectionID(binary.BigEndian.Uint64(sum[:]) >> 11)
}

// connection reads a table, and returns the connection that a request means, if the user has it.
func (u *user) connection(r request) (c ethernet.Connection, open bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.read(r.table())
	if p := u.processes[r.table()]; p != nil && p.table.record(int(r.Slot)).serial() == r.Serial {
		c, open = p.open[int(r.Slot)]
	}
	return c, open
}

// closeIfEnded is for a connection that may have been closed just before its ask reached the bridge.
func (u *user) closeIfEnded(r request, id events.ConnectionID) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if p := u.processes[r.table()]; p == nil || p.open[int(r.Slot)].ID != id {
		u.bridge.Close(id)
	}
}

// changedTables are the names of tables that are to be read.
type changedTables struct {
	mu    sync.Mutex
	names map[string]bool // nil while nobody takes them
}

// add says whether the caller must start somebody to take the names.
func (c *changedTables) add(name string) (start bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	start = c.names == nil
	if start {
		c.names = map[string]bool{}
	}
	c.names[name] = true
	return start
}

// take is called until it returns no name.
func (c *changedTables) take() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := slices.Collect(maps.Keys(c.names))
	clear(c.names)
	if len(names) == 0 {
		c.names = nil
	}
	return names
}
