// Package client finds a fabric's log and whoever answers for it: a running server, or else the files in the data
// directory.
package client

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
)

// A Target says where a fabric's log is, and how to get at it.
type Target struct {
	Data   embedded.Dir
	NATS   string        // the URLs of other NATS servers than the data directory's own
	Fabric events.Fabric // if not the data directory's
	Credentials
}

// Credentials are the names of files. Any may be left out.
type Credentials struct{ Creds, TLSCA, TLSCert, TLSKey string }

// Certificate returns the one that the credentials name, or none.
func (c Credentials) Certificate() ([]tls.Certificate, error) {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil, nil
	}
	if c.TLSCert == "" || c.TLSKey == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	pair, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", c.TLSCert, c.TLSKey, err)
	}
	return []tls.Certificate{pair}, nil
}

// Dial connects to one of some servers, whose URLs have commas between them.
func (t Target) Dial(urls string, role embedded.Role, options ...nats.Option) (conn *nats.Conn, err error) {
	if err := checkURLs(urls); err != nil {
		return nil, err
	}
	secure, err := t.secure()
	if err != nil {
		return nil, err
	}
	key, err := t.signIn(urls, role)
	if err != nil {
		return nil, err
	}
	// The calls that suffer report these errors.
	options = append(append(options, secure...), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	conn, err = nats.Connect(urls, append(options, key)...)
	if errors.Is(err, nats.ErrNkeysNotSupported) && t.Creds == "" {
		conn, err = nats.Connect(urls, options...)
	}
	if errors.Is(err, nats.ErrAuthorization) {
		err = fmt.Errorf("%w: give the %s's key with --creds", err, role)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", WithoutSecrets(urls), err)
	}
	return conn, nil
}

func (t Target) secure() (options []nats.Option, err error) {
	if t.NATS == "" {
		own, err := t.Data.Trust()
		if err != nil || own != nil {
			return []nats.Option{nats.Secure(own)}, err
		}
	}
	certificate, err := t.Certificate()
	if certificate != nil {
		options = append(options, nats.Secure(&tls.Config{Certificates: certificate, MinVersion: tls.VersionTLS12}))
	}
	if t.TLSCA != "" {
		options = append(options, nats.RootCAs(t.TLSCA))
	}
	return options, err
}

// signIn uses the key of --creds, or else the role's in the data directory. It is nil if there is none, or if the URL
// has a password.
func (t Target) signIn(urls string, role embedded.Role) (nats.Option, error) {
	if t.Creds == "" {
		_, err := os.Stat(t.Data.KeyPath(role))
		if errors.Is(err, os.ErrNotExist) || strings.Contains(urls, "@") {
			return nil, nil
		}
		return t.Data.Credentials(role)
	}
	text, err := os.ReadFile(t.Creds)
	if err != nil {
		return nil, fmt.Errorf("--creds: %w", err)
	}
	if bytes.Contains(text, []byte("BEGIN NATS USER JWT")) {
		return nats.UserCredentials(t.Creds), nil
	}
	key, err := nats.NkeyOptionFromSeed(t.Creds)
	if err != nil {
		return nil, fmt.Errorf("--creds %s: %w", t.Creds, err)
	}
	return key, nil
}

// checkURLs comes before nats.go, whose errors would quote a password, or a piece of one that it took for a host.
func checkURLs(urls string) error {
	for one, rest := "", strings.Trim(urls, ", "); rest != ""; {
		one, rest, _ = strings.Cut(rest, ",")
		one = strings.TrimSpace(one)
		if !strings.Contains(one, "://") {
			one = "nats://" + one
		}
		parsed, err := url.Parse(one)
		if err != nil || parsed.Host == "" || parsed.User == nil && strings.Contains(one+rest, "@") {
			return errors.New("--nats takes URLs such as nats://HOST:4222, with commas between them; " +
				"in a password, write , / ? # % as %2C %2F %3F %23 %25")
		}
	}
	return nil
}

// WithoutSecrets leaves out all that stands before an @: a name and password, or a token.
func WithoutSecrets(urls string) string {
	var shown []string
	for one := range strings.SplitSeq(urls, ",") {
		if at := strings.LastIndex(one, "@"); at >= 0 {
			scheme, _, found := strings.Cut(one[:at], "://")
			if !found {
				scheme = "nats"
			}
			one = scheme + "://xxxxx" + one[at:]
		}
		shown = append(shown, one)
	}
	return strings.Join(shown, ",")
}

func (t Target) fabricName() (events.Fabric, error) {
	held, err := t.Data.Fabric()
	switch {
	case t.NATS != "":
		return cmp.Or(t.Fabric, held, events.DefaultFabric), nil
	case errors.Is(err, embedded.ErrNoFabric):
		return "", fmt.Errorf("%w: give the server's --data, or start with `fabricctl serve --sim`", err)
	case err == nil && t.Fabric != "" && t.Fabric != held:
		return "", fmt.Errorf("%s holds fabric %q, not %q", t.Data, held, t.Fabric)
	}
	return held, err
}
