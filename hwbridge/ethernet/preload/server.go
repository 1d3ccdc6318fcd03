package preload

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// Where the library finds the bridge. c/bridge.c has the same.
const (
	DefaultSocket  = "/run/fabricctl/roce/socket"
	SocketVariable = "FABRICCTL_ROCE_SOCKET"
	tablesSuffix   = ".tables"
)

const (
	network       = "unixpacket"
	maxSocketPath = len(unix.RawSockaddrUnix{}.Path) - 1
	overflowUID   = 65534                  // as which a rootless container shows the host's root
	answerTimeout = 900 * time.Millisecond // a little less than the library waits
	acceptPause   = 10 * time.Millisecond  // after a failure, such as for lack of descriptors
	sweepInterval = time.Second            // for what inotify did not tell
)

// Bridge is what registers a host's connections. It refuses those from addresses that are not the host's.
type Bridge interface {
	Ask(context.Context, ethernet.Connection) events.UDPPort
	InUse(ethernet.Connection)
	Close(events.ConnectionID)
}

// A request asks for the label of a connection that is in the sender's table.
type request struct {
	Magic, Slot uint32
	Serial      uint64
	Table       [6]byte
	_           [2]byte
}

var tableName = regexp.MustCompile(`^[A-Za-z0-9]{6}$`)

func (r request) table() string { return string(r.Table[:]) }

type answer struct {
	Magic  uint32
	Label  ethernet.FlowLabel // 0 to go ahead unchanged
	Serial uint64
}

// Server follows the tables in which processes list their connections, and answers their asks.
// It keeps nothing on disk itself: the tables are the truth, and each belongs to the user who owns its file.
type Server struct {
	bridge   Bridge
	logger   *slog.Logger
	folder   *folder
	share    *share
	listener *net.UnixListener
	work     sync.WaitGroup

	mu    sync.Mutex
	users map[uint32]*user
}

// Listen takes the socket, and tells the bridge of the connections that running processes already have.
func Listen(socket string, bridge Bridge, logger *slog.Logger) (*Server, error) {
	if len(socket) > maxSocketPath {
		return nil, fmt.Errorf("%s is longer than the %d bytes of a socket's path", socket, maxSocketPath)
	}
	tables, err := openFolder(socket + tablesSuffix)
	if err != nil {
		return nil, err
	}
	s := &Server{bridge: bridge, logger: logger, folder: tables, share: newShare(), users: map[uint32]*user{}}
	err = s.sweep(func(u *user, name string) { u.refresh(name) })
	if err == nil {
		s.listener, err = listen(socket)
	}
	if err != nil {
		tables.close()
		return nil, err
	}
	return s, nil
}

func listen(socket string) (*net.UnixListener, error) {
	left, err := os.Lstat(socket)
	if err == nil && left.Mode().Type() == fs.ModeSocket && errors.Is(probe(socket), unix.ECONNREFUSED) {
		_ = os.Remove(socket) // a killed bridge's; ListenUnix fails if it stays
	}
	listener, err := net.ListenUnix(network, &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o666); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Check returns why the library would not steer this user's connections through a socket.
func Check(socket string) error {
	if err := probe(socket); err != nil {
		return fmt.Errorf("`fabricctl roce host` does not answer: %w", err)
	}
	tables, err := os.Stat(socket + tablesSuffix)
	if err != nil {
		return err
	}
	if !slices.Contains([]uint32{0, overflowUID, uint32(os.Geteuid())}, owner(tables)) {
		return fmt.Errorf("the bridge at %s is user %d's, not root's or yours", socket, owner(tables))
	}
	return nil
}

// probe returns why no bridge listens at a socket. It does not wait.
func probe(socket string) error {
	conn, err := net.Dial(network, socket)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Serve runs until ctx ends, or the folder of tables is taken away.
func (s *Server) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.accept(ctx) })
	group.Go(func() error {
		return s.folder.watch(func(name string) { s.withOwner(name, s.readSoon) })
	})
	group.Go(func() error {
		defer s.folder.close()
		defer s.listener.Close()
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(sweepInterval):
			}
			if err := s.sweep(s.readSoon); errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	})
	defer s.work.Wait()
	return group.Wait()
}

func (s *Server) user(uid uint32) *user {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users[uid] == nil {
		s.users[uid] = newUser(uid, s.folder.path, s.share, s.bridge, s.logger)
	}
	return s.users[uid]
}

func (s *Server) withOwner(name string, read func(*user, string)) {
	about, err := os.Lstat(filepath.Join(s.folder.path, name))
	if err == nil {
		read(s.user(owner(about)), name)
	}
}

func (s *Server) readSoon(u *user, name string) {
	if u.changed.add(name) {
		s.work.Go(u.follow)
	}
}

// sweep reads every table that is there, or that was.
func (s *Server) sweep(read func(*user, string)) error {
	s.mu.Lock()
	users := slices.Collect(maps.Values(s.users))
	s.mu.Unlock()
	for _, u := range users {
		for _, name := range u.tables() {
			read(u, name)
		}
	}
	entries, err := os.ReadDir(s.folder.path)
	for _, entry := range entries {
		s.withOwner(entry.Name(), read)
	}
	return err
}

func (s *Server) accept(ctx context.Context) error {
	for {
		conn, err := s.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		u := s.admit(conn)
		if u == nil {
			conn.Close()
			continue
		}
		s.work.Go(func() {
			defer u.sockets.Add(-1)
			defer conn.Close()
			s.answer(ctx, conn, u)
		})
	}
}

// admit returns the user that the kernel says is calling, unless that user has too many sockets open.
func (s *Server) admit(conn *net.UnixConn) *user {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil
	}
	var peer *unix.Ucred
	_ = raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if peer == nil || err != nil {
		return nil
	}
	u := s.user(peer.Uid)
	if u.sockets.Add(1) > maxSockets {
		u.sockets.Add(-1)
		u.warnOfLimit(maxSockets, "sockets")
		return nil
	}
	return u
}

func (s *Server) answer(ctx context.Context, conn *net.UnixConn, u *user) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_ = conn.SetReadDeadline(time.Now().Add(answerTimeout)) // it is open
	var r request
	packet := make([]byte, binary.Size(r))
	n, _ := conn.Read(packet) // a failure leaves too little to decode
	_, err := binary.Decode(packet[:max(n, 0)], binary.NativeEndian, &r)
	if err != nil || r.Magic != magic || !tableName.MatchString(r.table()) {
		return
	}
	reply := answer{Magic: magic, Serial: r.Serial}
	c, open := u.connection(r)
	if open && c.Port == 0 {
		if port := s.bridge.Ask(ctx, c); port >= events.FirstUDPPort {
			reply.Label = ethernet.LabelFor(port)
		}
		u.closeIfEnded(r, c.ID)
	}
	_ = binary.Write(conn, binary.NativeEndian, reply) // the table will say what the process did
}
