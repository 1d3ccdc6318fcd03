package embedded

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
)

// Role is a set of rights on the server. Each has an NKey seed in the data directory.
type Role string

// The roles.
const (
	Reader   Role = "reader"    // reads the log and asks queries
	Operator Role = "operator"  // also gives commands, which the server appends
	Bridge   Role = "bridge"    // reads, and appends what Ethernet switches and hosts report
	IBBridge Role = "ib-bridge" // reads, and appends what an InfiniBand fabric reports
	Manager  Role = "manager"   // may do all; on the embedded server its key is never stored

	hostRole Role = "host" // speaks for one RoCE host, and so has a key for each
)

var (
	clients = []Role{Reader, Operator, Bridge, IBBridge}
	// Roles are all of them.
	Roles = []Role{Reader, Operator, Bridge, IBBridge, Manager}
)

// KeyPath returns the file with a role's seed.
func (d Dir) KeyPath(role Role) string { return d.Path(keyFolder, string(role)+".nk") }

// HostKeys returns where the keys of RoCE hosts are.
func (d Dir) HostKeys() HostKeys { return HostKeys(d.Path(keyFolder, "hosts")) }

// Credentials returns the option that signs a client in.
func (d Dir) Credentials(role Role) (nats.Option, error) {
	option, err := nats.NkeyOptionFromSeed(d.KeyPath(role))
	if err != nil {
		return nil, fmt.Errorf("read the %s's credentials: %w", role, err)
	}
	return option, nil
}

// Settings returns what a stock nats-server must be told to give each role the rights that it has on the embedded
// one. It makes the keys that the directory lacks.
func (d Dir) Settings(fabric events.Fabric) (string, error) {
	hosts, err := d.HostKeys().read()
	if err != nil {
		return "", err
	}
	return d.settings(fabric, map[Role]string{}, hosts)
}

func (d Dir) settings(fabric events.Fabric, keys map[Role]string, hosts publicKeys) (_ string, err error) {
	for _, role := range Roles {
		if keys[role] == "" {
			keys[role], err = d.publicKey(role)
			if err != nil {
				return "", err
			}
		}
	}
	return accounts(fabric, keys, hosts)
}

func (d Dir) publicKey(role Role) (string, error) {
	seed, err := os.ReadFile(d.KeyPath(role))
	if errors.Is(err, fs.ErrNotExist) {
		seed, err = d.newSeed(role)
	}
	if err != nil {
		return "", err
	}
	key, err := nkeys.ParseDecoratedNKey(seed)
	if err != nil {
		return "", fmt.Errorf("%s: %w; delete it to get a new key", d.KeyPath(role), err)
	}
	return key.PublicKey()
}

func (d Dir) newSeed(role Role) ([]byte, error) {
	key, err := nkeys.CreateUser()
	if err != nil {
		return nil, err
	}
	seed, err := key.Seed()
	if err != nil {
		return nil, err
	}
	return seed, files.WriteBytes(d.KeyPath(role), files.Private, seed)
}

const certificateFile = "server.pem"

// saveCertificate leaves the server's certificate, if it has one, where commands find it.
func (d Dir) saveCertificate(certificate []tls.Certificate) error {
	if len(certificate) == 0 {
		return os.RemoveAll(d.Path(certificateFile))
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate[0].Certificate[0]})
	return files.WriteBytes(d.Path(certificateFile), files.Private, text)
}

// Trust returns the settings that accept the directory's own server and no other, or nil if that has no TLS.
// They go by its very certificate, which need not name the address that it listens on.
func (d Dir) Trust() (*tls.Config, error) {
	text, err := os.ReadFile(d.Path(certificateFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	known, _ := pem.Decode(text)
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(peer tls.ConnectionState) error {
		if known == nil || !bytes.Equal(peer.PeerCertificates[0].Raw, known.Bytes) {
			return fmt.Errorf("the server's certificate is not %s", d.Path(certificateFile))
		}
		return nil
	}}, nil
}

// TokenPath returns the file with the reader's token for HTTP.
func (d Dir) TokenPath() string { return d.Path(keyFolder, string(Reader)+".token") }

// Token returns the reader's token, and makes one if the directory has none.
func (d Dir) Token() (string, error) {
	const shortest = 20
	text, err := os.ReadFile(d.TokenPath())
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(rand.Text())
		err = files.WriteBytes(d.TokenPath(), files.Private, text)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if err == nil && len(token) < shortest {
		err = fmt.Errorf("%s has fewer than %d characters: delete it to get a new token", d.TokenPath(), shortest)
	}
	return token, err
}
