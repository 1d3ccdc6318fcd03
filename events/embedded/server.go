package embedded

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/fabricctl/fabricctl/events"
)

const (
	startTimeout = 5 * time.Minute // after a crash the server rebuilds its index first
	// Left to itself, JetStream stops at a share of what was free when it started.
	noStoreLimit = 1 << 60
)

// Server is a running NATS server, and this process's connection to it.
type Server struct {
	Conn *nats.Conn

	// options returns new settings for each start, since a server keeps and changes them.
	options func(manager string) (*server.Options, error)
	manager string // the public key with every right; the private one lives in this process's memory alone
	log     *slog.Logger
	running atomic.Pointer[server.Server]
}

// Serve starts the server of a directory that was claimed, unless its log is damaged. It syncs each event before
// it acknowledges it. With a certificate it speaks only TLS.
func Serve(
	d Dir, fabric events.Fabric, listen string, log *slog.Logger, certificate ...tls.Certificate,
) (*Server, error) {
	host, port, err := splitAddress(listen)
	if err != nil {
		return nil, err
	}
	s := &Server{log: log}
	s.options = func(manager string) (*server.Options, error) {
		if err := Inspect(d, fabric); err != nil {
			return nil, err
		}
		if err := allowPurge(d, fabric); err != nil {
			return nil, err
		}
		options, err := accountOptions(d, fabric, manager)
		if err != nil {
			return nil, err
		}
		options.CustomClientAuthentication, options.AlwaysEnableNonce = newSignIn(d, fabric, log, options.Nkeys), true
		options.StoreDir, options.SyncAlways, options.Host, options.Port = d.Path(logFolder), true, host, port
		if len(certificate) > 0 {
			options.TLSConfig = &tls.Config{Certificates: certificate, MinVersion: tls.VersionTLS12}
		}
		return options, d.saveCertificate(certificate)
	}
	if err := s.open(); err != nil {
		return nil, err
	}
	port = s.running.Load().Addr().(*net.TCPAddr).Port // for a restart
	return s, nil
}

func accountOptions(d Dir, fabric events.Fabric, manager string) (*server.Options, error) {
	settings, err := d.settings(fabric, map[Role]string{Manager: manager}, nil)
	if err != nil {
		return nil, err
	}
	options := new(server.Options)
	if err := options.ProcessConfigString(settings); err != nil {
		return nil, err
	}
	for _, account := range options.Accounts {
		if account.Name == fabric.Stream() {
			account.Name = server.DEFAULT_GLOBAL_ACCOUNT // it names the store's folder, and settings cannot give it
		}
	}
	return options, nil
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
func private(store string) (*Server, error) { return unlisted(store, false) }

func unlisted(store string, syncs bool) (*Server, error) {
	s := &Server{log: slog.New(slog.DiscardHandler), options: func(manager string) (*server.Options, error) {
		users := []*server.NkeyUser{{Nkey: manager}}
		return &server.Options{StoreDir: store, SyncAlways: syncs, DontListen: true, Nkeys: users}, nil
	}}
	return s, s.open()
}

func (s *Server) open() error {
	key, err := nkeys.CreateUser()
	if err != nil {
		return err
	}
	s.manager, err = key.PublicKey()
	if err != nil {
		return err
	}
	if err := s.start(); err != nil {
		return err
	}
	s.Conn, err = nats.Connect("", nats.InProcessServer(s),
		nats.Nkey(s.manager, key.Sign), nats.CustomInboxPrefix(ManagerInbox),
		nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.NoCallbacksAfterClientClose())
	if err != nil {
		s.stop()
	}
	return err
}

func (s *Server) start() error {
	options, err := s.options(s.manager)
	if err != nil {
		return err
	}
	options.JetStream, options.JetStreamMaxStore, options.NoSigs = true, noStoreLimit, true
	started, err := server.NewServer(options)
	if err != nil {
		return err
	}
	if keys, ours := options.CustomClientAuthentication.(*signIn); ours {
		keys.attach(started)
	}
	logger := newServerLog(s.log)
	started.SetLogger(logger, false, false)
	started.Start()
	select {
	case err = <-logger.fatal:
	default:
		if !started.ReadyForConnections(startTimeout) {
			err = errors.New("the log's server did not start")
		}
	}
	s.running.Store(started)
	if err != nil {
		s.stop()
	}
	return err
}

func (s *Server) stop() {
	s.running.Load().Shutdown()
	s.running.Load().WaitForShutdown()
}

// InProcessConn lets Conn find the server again after a restart.
func (s *Server) InProcessConn() (net.Conn, error) { return s.running.Load().InProcessConn() }

// URL returns where clients connect.
func (s *Server) URL() string { return s.running.Load().ClientURL() }

// Failure says why the server stores nothing. After a failed write it stays so until Restart.
func (s *Server) Failure() error {
	running := s.running.Load()
	if !running.Running() || !running.JetStreamEnabled() {
		return errors.New("JetStream has stopped")
	}
	for _, found := range running.Healthz(&server.HealthzOptions{Details: true}).Errors {
		// NATS gives its check of the listener a millisecond, and so fails it whenever a busy machine pauses us.
		if found.Type != server.HealthzErrorConn {
			return errors.New(found.Error)
		}
	}
	return nil
}

// Restart opens the store anew, with every event that was acknowledged. Conn carries on.
func (s *Server) Restart() error {
	s.stop()
	return s.start()
}

// Close stops the server.
func (s *Server) Close() {
	s.Conn.Close()
	s.stop()
}
