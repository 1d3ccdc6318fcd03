package embedded

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/fabricctl/fabricctl/events"
)

const startPatience = 5 * time.Minute // after a crash the server rebuilds its index first

// Server is a running NATS server, and this process's connection to it.
type Server struct {
	Conn *nats.Conn
	nats *server.Server
}

// Serve starts the server of a directory that was claimed. It syncs each event before it acknowledges it.
func (d Dir) Serve(fabric events.Fabric, listen string, log *slog.Logger) (*Server, error) {
	host, port, err := splitAddress(listen)
	if err != nil {
		return nil, err
	}
	options := &server.Options{StoreDir: d.Path(logFolder), SyncAlways: true, Host: host, Port: port}
	for _, role := range []Role{Reader, Operator, Bridge} {
		user, err := d.user(role, fabric)
		if err != nil {
			return nil, err
		}
		options.Nkeys = append(options.Nkeys, user)
	}
	return start(options, log)
}

func splitAddress(listen string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(listen)
	number, notPort := strconv.ParseUint(digits, 10, 16)
	if err != nil || notPort != nil {
		return "", 0, fmt.Errorf("cannot listen on %q: give HOST:PORT, such as 127.0.0.1:0", listen)
	}
	if number == 0 {
		return host, server.RANDOM_PORT, nil
	}
	return host, int(number), nil
}

// private starts a server that only this process can reach, and that does not wait for the disk.
func private(store string) (*Server, error) {
	return start(&server.Options{StoreDir: store, DontListen: true}, slog.New(slog.DiscardHandler))
}

func start(options *server.Options, log *slog.Logger) (*Server, error) {
	// The key with every right lives in this process's memory alone.
	key, err := nkeys.CreateUser()
	if err != nil {
		return nil, err
	}
	public, err := key.PublicKey()
	if err != nil {
		return nil, err
	}
	options.Nkeys = append(options.Nkeys, &server.NkeyUser{Nkey: public})
	options.JetStream, options.NoSigs = true, true
	running, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	logger := &serverLog{log, make(chan error, 1)}
	running.SetLogger(logger, false, false)
	running.Start()
	s := &Server{nats: running}
	select {
	case err = <-logger.fatal:
	default:
		if !running.ReadyForConnections(startPatience) {
			err = errors.New("the log's server did not start")
		}
	}
	if err == nil {
		// Clients may listen to the usual inboxes, so ours are elsewhere.
		s.Conn, err = nats.Connect("", nats.InProcessServer(running), nats.Nkey(public, key.Sign), nats.CustomInboxPrefix("_SERVER"))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// URL returns where clients connect.
func (s *Server) URL() string { return s.nats.ClientURL() }

// Close stops the server.
func (s *Server) Close() {
	s.Conn.Close()
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// serverLog passes on the server's troubles, and keeps it from ending the process.
type serverLog struct {
	log   *slog.Logger
	fatal chan error
}

func (l *serverLog) Noticef(string, ...any) {}
func (l *serverLog) Debugf(string, ...any)  {}
func (l *serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Warnf(format string, v ...any) { l.log.Warn("nats: " + fmt.Sprintf(format, v...)) }
func (l *serverLog) Errorf(format string, v ...any) {
	l.log.Error("nats: " + fmt.Sprintf(format, v...))
}

func (l *serverLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
		l.Errorf(format, v...)
	}
}
