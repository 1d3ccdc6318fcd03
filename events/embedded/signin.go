package embedded

import (
	"encoding/base64"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"

	"github.com/fabricctl/fabricctl/events"
)

const (
	keyPollInterval   = 500 * time.Millisecond
	connectionsPerKey = 4    // of a host; a further one closes the oldest
	reservedFiles     = 1024 // descriptors that bridges leave to the log, the cache and the operators
)

// signIn checks the keys of the embedded server's clients. NATS would learn of a new key only by a reload, which
// checks every client again and rebuilds the accounts under the running log.
type signIn struct {
	dir    Dir
	fabric events.Fabric
	log    *slog.Logger
	roles  map[string]*server.NkeyUser // by public key
	server *server.Server
	full   rate.Sometimes

	// Hosts sign in one at a time under mu, so that thousands of them take one processor at most.
	mu      sync.Mutex
	listed  os.FileInfo            // of the list that hosts was read from, or nil
	unread  bool                   // that list could not be read
	hosts   map[string]events.Name // by public key
	clients map[string][]uint64    // the latest connections of each host's key
}

func newSignIn(d Dir, fabric events.Fabric, log *slog.Logger, roles []*server.NkeyUser) *signIn {
	s := &signIn{dir: d, fabric: fabric, log: log, full: rate.Sometimes{Interval: time.Minute}}
	s.roles, s.clients = map[string]*server.NkeyUser{}, map[string][]uint64{}
	for _, user := range roles {
		s.roles[user.Nkey] = user
	}
	return s
}

// attach is called before the server starts. Until that has stopped, a host is disconnected when its key is revoked.
func (s *signIn) attach(to *server.Server) {
	s.server = to
	stopped := make(chan struct{})
	go func() {
		to.WaitForShutdown()
		close(stopped)
	}()
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(keyPollInterval):
			}
			s.mu.Lock()
			s.readKeys(s.unread) // a revocation must not be lost to a lack of descriptors
			s.mu.Unlock()
		}
	}()
}

// Check admits a client that proves that it has a known key.
func (s *signIn) Check(client server.ClientAuthentication) bool {
	role := s.roles[client.GetOpts().Nkey]
	if role == nil {
		return s.checkHost(client)
	}
	return s.admit(client, role.Account.Name, role.Permissions)
}

func (s *signIn) checkHost(client server.ClientAuthentication) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readKeys(false)
	key := client.GetOpts().Nkey
	host, known := s.hosts[key]
	if !known {
		return false
	}
	only := func(subject string) *server.SubjectPermission {
		return &server.SubjectPermission{Allow: []string{subject}}
	}
	rights := &server.Permissions{
		Publish: only(FromHostSubject(s.fabric, host)), Subscribe: only(ToHostSubject(s.fabric, host)),
	}
	if !s.admit(client, accountName(s.fabric, hostRole), rights) {
		return false
	}
	s.clients[key] = append(s.clients[key], client.GetID())
	s.disconnect(key, connectionsPerKey)
	return true
}

func (s *signIn) admit(client server.ClientAuthentication, name string, rights *server.Permissions) bool {
	account, err := s.server.LookupAccount(name)
	if err != nil || !signed(client) {
		return false
	}
	many := name == accountName(s.fabric, hostRole) || name == accountName(s.fabric, Bridge)
	if most := mostBridges(); many && s.server.NumClients() > most {
		s.full.Do(func() { s.log.Error("bridges are turned away: raise the limit on open files", "clients", most) })
		_ = s.server.DisconnectClientByID(client.GetID()) // as an outage, since its key is good
		return false
	}
	client.RegisterUser(&server.User{Account: account, Permissions: rights})
	return true
}

func signed(client server.ClientAuthentication) bool {
	options := client.GetOpts()
	signature, err := base64.RawURLEncoding.DecodeString(options.Sig)
	if err != nil { // NATS takes both, and clients differ
		signature, _ = base64.StdEncoding.DecodeString(options.Sig)
	}
	key, err := nkeys.FromPublicKey(options.Nkey)
	return err == nil && len(client.GetNonce()) > 0 && key.Verify(client.GetNonce(), signature) == nil
}

// mostBridges is how many clients the server may have and still take a bridge.
func mostBridges() int {
	files := unix.Rlimit{Cur: server.DEFAULT_MAX_CONNECTIONS}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // Go has raised it to the hard limit
	most := int(min(files.Cur, server.DEFAULT_MAX_CONNECTIONS))
	return max(most/2, most-reservedFiles)
}

// disconnect closes all but the latest connections of a key.
func (s *signIn) disconnect(key string, keep int) {
	for len(s.clients[key]) > keep {
		_ = s.server.DisconnectClientByID(s.clients[key][0]) // it fails for one that has closed
		s.clients[key] = s.clients[key][1:]
	}
}

// readKeys reads the list of the hosts' keys if it has changed, or again. One that cannot be read changes nothing.
func (s *signIn) readKeys(again bool) {
	now, _ := os.Stat(s.dir.HostKeys().list())
	changed := !sameVersion(s.listed, now)
	if !changed && !again {
		return
	}
	keys, err := s.dir.HostKeys().read()
	s.listed, s.unread = now, err != nil
	if s.unread {
		if changed {
			s.log.Error("the hosts' keys stay as they were", "why", err)
		}
		return
	}
	s.hosts = make(map[string]events.Name, len(keys))
	for host, key := range keys {
		s.hosts[key] = host
	}
	for key := range s.clients {
		if _, valid := s.hosts[key]; !valid {
			s.disconnect(key, 0)
			delete(s.clients, key)
		}
	}
}

func sameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}
