package preload

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

var (
	me      = uint32(os.Geteuid())
	discard = slog.New(slog.DiscardHandler)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// openIDs is a Bridge.
type openIDs struct{ sync.Map }

func (o *openIDs) Ask(_ context.Context, c ethernet.Connection) events.UDPPort {
	o.InUse(c)
	return events.FirstUDPPort + 7
}

func (o *openIDs) InUse(c ethernet.Connection)  { o.Store(c.ID, c) }
func (o *openIDs) Close(id events.ConnectionID) { o.Delete(id) }

func (o *openIDs) count() (n int) {
	for range o.Range {
		n++
	}
	return n
}

// newTable has so many connections that are connected, and then one that is not.
func newTable(job, program string, connected int) table {
	t := make(table, headerSize+(connected+1)*recordSize)
	binary.NativeEndian.PutUint64(t, magic)
	copy(t[8:80], job)
	copy(t[80:headerSize], program)
	for slot := range connected + 1 {
		binary.NativeEndian.PutUint64(t[headerSize+slot*recordSize:], uint64(slot+1))
		binary.NativeEndian.PutUint32(t[headerSize+slot*recordSize+44:], uint32(connected-slot))
	}
	return t
}

// hold makes a file that is locked until it is closed.
func hold(t testing.TB, folder, name string, content []byte) *os.File {
	file := must(os.Create(filepath.Join(folder, name)))
	t.Cleanup(func() { file.Close() })
	must(0, unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}))
	must(file.Write(content))
	return file
}

func serve(t *testing.T, socket string) (s *Server, open *openIDs, stop func()) {
	open = new(openIDs)
	s = must(Listen(socket, open, discard))
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { s.Serve(ctx) })
	t.Cleanup(serving.Wait)
	return s, open, func() { cancel(); serving.Wait() }
}

func ask(socket string, r request) (a answer) {
	conn := must(net.Dial(network, socket))
	defer conn.Close()
	binary.Write(conn, binary.NativeEndian, r)
	binary.Read(conn, binary.NativeEndian, &a)
	return a
}

func TestJobNamesArePlain(t *testing.T) {
	for given, want := range map[string]events.Name{
		"1234": "1234", "": "ann-my_program", "-a b\x1b[0m": "a_b_0m", "é": "unnamed",
		strings.Repeat("x", 72): events.Name(strings.Repeat("x", 64)),
	} {
		if got := newTable(given, "my program", 0).job("ann"); got != want || got.Validate() != nil {
			t.Errorf("%q gives %s, want %s", given, got, want)
		}
	}
}

func TestARestartKeepsTheLiveAndDeletesTheRest(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	s, _, stop := serve(t, socket)
	stop()
	folder := s.folder.path
	hold(t, folder, "living", newTable("", "", 3))
	hold(t, folder, "newer1", append([]byte{1}, newTable("", "", 1)[1:]...))
	hold(t, folder, "ended1", newTable("", "", 5)).Close()
	hold(t, folder, "huge11", newTable("", "", maxSlots))
	hold(t, folder, "unborn", nil).Close()
	must(0, os.Symlink("living", filepath.Join(folder, "link11")))
	must(0, unix.Mkfifo(filepath.Join(folder, "pipe11"), 0o600))

	_, first, stop := serve(t, socket)
	stop()
	_, second, _ := serve(t, socket)
	for id := range first.Range {
		second.Delete(id)
	}
	if first.count() != 3 || second.count() != 0 {
		t.Errorf("%d are registered, and %d have another ID at the next start", first.count(), second.count())
	}
	if left := fmt.Sprint(must(os.ReadDir(folder))); left != "[- living - newer1 p pipe11 - unborn]" {
		t.Errorf("the folder has %s", left)
	}
}

func TestAUserSpeaksOnlyForTheirOwn(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	s, open, _ := serve(t, socket)
	hold(t, s.folder.path, "mine11", newTable("", "", 1))
	hold(t, filepath.Dir(socket), "out", newTable("", "", 1))
	right := request{Magic: magic, Slot: 1, Serial: 2, Table: [6]byte([]byte("mine11"))}
	if got := ask(socket, right); got != (answer{magic, 7, 2}) {
		t.Errorf("the answer is %+v", got)
	}
	for why, r := range map[string]request{
		"connected":      {Magic: magic, Slot: 0, Serial: 1, Table: right.Table},
		"another serial": {Magic: magic, Slot: 1, Serial: 9, Table: right.Table},
		"no such slot":   {Magic: magic, Slot: 1 << 31, Table: right.Table},
		"outside":        {Magic: magic, Slot: 1, Serial: 2, Table: [6]byte([]byte("../out"))},
		"garbage":        {Slot: 1, Serial: 2, Table: right.Table},
	} {
		if got := ask(socket, r); got.Label != 0 {
			t.Errorf("%s: the answer is %+v", why, got)
		}
	}
	_, found := s.user(me + 1).connection(right)
	if found || open.count() != 2 || len(must(os.ReadDir(s.folder.path))) != 1 {
		t.Errorf("another user finds it (%v), or has changed something: %d are open", found, open.count())
	}
}

func TestAUsersLimits(t *testing.T) {
	var log strings.Builder
	open, folder := new(openIDs), t.TempDir()
	u := newUser(me, folder, newShare(), open, slog.New(slog.NewTextHandler(&log, nil)))
	first := hold(t, folder, "first1", newTable("", "", maxSlots-1))
	hold(t, folder, "second", newTable("", "", 5))
	u.refresh("first1", "second")
	if open.count() != maxSlots-1 || !strings.Contains(log.String(), "connections=8192") {
		t.Errorf("%d are in use, and the log says %q", open.count(), &log)
	}
	must(first.WriteAt(make([]byte, recordSize), headerSize+4000*recordSize))
	u.refresh("first1")
	if open.count() != maxSlots-2 {
		t.Errorf("%d are in use after one was closed", open.count())
	}
	first.Close()
	u.refresh("first1")
	for n := range maxProcesses {
		hold(t, folder, fmt.Sprint(n), newTable("", "", 1))
		u.refresh(fmt.Sprint(n))
	}
	if open.count() != maxProcesses-1 {
		t.Errorf("%d are in use", open.count())
	}
}

func TestBusyUsersLeaveRoomForOthers(t *testing.T) {
	open, folder, host := new(openIDs), t.TempDir(), newShare()
	var users []*user
	for n, want := range []int{8192, 4096, 2048, 1024} {
		u := newUser(me, folder, host, open, discard)
		hold(t, folder, fmt.Sprint(n), newTable("", "", maxSlots-1))
		u.refresh(fmt.Sprint(n))
		if u.connections != want {
			t.Errorf("user %d has %d connections, want %d", n, u.connections, want)
		}
		users = append(users, u)
	}
	for n, u := range users {
		must(0, os.Remove(filepath.Join(folder, fmt.Sprint(n))))
		u.refresh(fmt.Sprint(n))
	}
	if len(host.ids) != 0 || open.count() != 0 {
		t.Errorf("%d are taken and %d open, with no process left", len(host.ids), open.count())
	}
}

func TestAConnectionWithAnothersIDIsNotRegistered(t *testing.T) {
	open, folder, host := new(openIDs), t.TempDir(), newShare()
	first, second := newUser(me, folder, host, open, discard), newUser(me, folder, host, open, discard)
	file := hold(t, folder, "table1", newTable("", "", 1))
	first.refresh("table1")
	second.refresh("table1")
	file.Close()
	second.refresh("table1")
	if open.count() != 1 {
		t.Error("one user has closed another's connection")
	}
}

func TestSparseTablesTakeBoundedMemory(t *testing.T) {
	u := newUser(me, t.TempDir(), newShare(), new(openIDs), discard)
	for n := range 2 * maxTableBytes / maxTableSize {
		file := hold(t, u.folder, fmt.Sprint(n), newTable("", "", 0))
		for _, size := range []int64{maxTableSize, headerSize + recordSize} {
			must(0, file.Truncate(size))
			u.refresh(fmt.Sprint(n))
		}
	}
	kept := 0
	for _, p := range u.processes {
		kept += cap(p.table)
	}
	must(0, os.RemoveAll(u.folder))
	u.refresh(u.tables()...)
	if kept > maxTableBytes+maxTableSize || u.tableBytes != 0 {
		t.Errorf("%d bytes were kept, and %d count after the processes ended", kept, u.tableBytes)
	}
}

func TestIdleSocketsAreCountedByUserAndDropped(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	s, _, _ := serve(t, socket)
	hold(t, s.folder.path, "mine11", newTable("", "", 0))
	r := request{Magic: magic, Serial: 1, Table: [6]byte([]byte("mine11"))}
	s.user(me).sockets.Add(maxSockets)
	if ask(socket, r).Label != 0 {
		t.Error("a user at the limit is answered")
	}
	s.user(me).sockets.Add(-maxSockets)

	other := s.user(me + 1)
	other.sockets.Add(maxSockets)
	other.mu.Lock()
	defer other.mu.Unlock()
	idle := must(net.Dial(network, socket))
	defer idle.Close()
	if ask(socket, r).Label == 0 {
		t.Error("one user holds up another")
	}
	idle.SetDeadline(time.Now().Add(time.Minute))
	if _, err := idle.Read(make([]byte, 1)); err == nil || os.IsTimeout(err) {
		t.Errorf("an idle socket stays: %v", err)
	}
}

func TestListenTakesNothingThatIsInUse(t *testing.T) {
	folder := t.TempDir()
	serve(t, filepath.Join(folder, "served"))
	defer must(net.Listen("unix", filepath.Join(folder, "service"))).Close()
	hold(t, folder, "file", nil)
	must(0, os.Mkdir(filepath.Join(folder, "full.tables"), 0o755))
	hold(t, folder, "full.tables/data", []byte("kept")).Close()
	for name, want := range map[string]string{
		"served": "another bridge", "service": "in use", "file": "in use", "full": "it has files",
		strings.Repeat("x", 108): "longer",
	} {
		_, err := Listen(filepath.Join(folder, name), new(openIDs), discard)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCheckNamesABridgeThatTheLibraryWouldNotTrust(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	s, _, _ := serve(t, socket)
	must(0, Check(socket))
	given := os.Chown(s.folder.path, 4321, -1) == nil // only root can
	if err := Check(socket); given != strings.Contains(fmt.Sprint(err), "user 4321's") {
		t.Errorf("it says %v", err)
	}
}

func BenchmarkReadTable(b *testing.B) {
	for _, slots := range []int{8, maxSlots} {
		b.Run(fmt.Sprint(slots), func(b *testing.B) {
			u := newUser(me, b.TempDir(), newShare(), new(openIDs), discard)
			hold(b, u.folder, "table1", newTable("", "", slots-1))
			u.refresh("table1")
			for b.Loop() {
				u.refresh("table1")
			}
		})
	}
}
