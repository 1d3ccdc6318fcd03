package cli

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

// accessFlags say how any command reaches a NATS server.
type accessFlags struct {
	Creds   string `placeholder:"FILE" predictor:"file" env:"FABRICCTL_CREDS" help:"An NKey seed or a NATS .creds file to sign in with (default: the key in the data directory)."`
	TLSCA   string `name:"tls-ca" placeholder:"FILE" predictor:"file" env:"FABRICCTL_TLS_CA" help:"Insist on TLS, and trust these authorities for the NATS server."`
	TLSCert string `name:"tls-cert" placeholder:"FILE" predictor:"file" env:"FABRICCTL_TLS_CERT" help:"The certificate to show: as the embedded NATS server, or as the client of another."`
	TLSKey  string `name:"tls-key" placeholder:"FILE" predictor:"file" env:"FABRICCTL_TLS_KEY" help:"That certificate's private key."`
}

// certificate returns the one that the flags name, or none.
func (f accessFlags) certificate() ([]tls.Certificate, error) {
	if f.TLSCert == "" && f.TLSKey == "" {
		return nil, nil
	}
	if f.TLSCert == "" || f.TLSKey == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	pair, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", f.TLSCert, f.TLSKey, err)
	}
	return []tls.Certificate{pair}, nil
}

// dial connects to one of some servers, whose URLs have commas between them.
func (c *call) dial(urls string, role embedded.Role, options ...nats.Option) (conn *nats.Conn, err error) {
	if err := checkURLs(urls); err != nil {
		return nil, err
	}
	secure, err := c.secure()
	if err != nil {
		return nil, err
	}
	key, err := c.credentials(urls, role)
	if err != nil {
		return nil, err
	}
	// The calls that suffer report these errors.
	options = append(append(options, secure...), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	conn, err = nats.Connect(urls, append(options, key)...)
	if errors.Is(err, nats.ErrNkeysNotSupported) && c.Creds == "" {
		conn, err = nats.Connect(urls, options...)
	}
	if errors.Is(err, nats.ErrAuthorization) {
		err = fmt.Errorf("%w: give the %s's key with --creds", err, role)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", withoutSecrets(urls), err)
	}
	return conn, nil
}

func (c *call) secure() (options []nats.Option, err error) {
	if c.NATS == "" {
		if own, err := c.Data.Trust(); err != nil || own != nil {
			return []nats.Option{nats.Secure(own)}, err
		}
	}
	certificate, err := c.certificate()
	if certificate != nil {
		options = append(options, nats.Secure(&tls.Config{Certificates: certificate, MinVersion: tls.VersionTLS12}))
	}
	if c.TLSCA != "" {
		options = append(options, nats.RootCAs(c.TLSCA))
	}
	return options, err
}

// credentials are those of --creds, or in the URL, or the role's in the data directory, or nil.
func (c *call) credentials(urls string, role embedded.Role) (nats.Option, error) {
	if c.Creds == "" {
		if _, err := os.Stat(c.Data.KeyPath(role)); errors.Is(err, os.ErrNotExist) || strings.Contains(urls, "@") {
			return nil, nil
		}
		return c.Data.Credentials(role)
	}
	text, err := os.ReadFile(c.Creds)
	if err != nil {
		return nil, fmt.Errorf("--creds: %w", err)
	}
	if bytes.Contains(text, []byte("BEGIN NATS USER JWT")) {
		return nats.UserCredentials(c.Creds), nil
	}
	key, err := nats.NkeyOptionFromSeed(c.Creds)
	if err != nil {
		return nil, fmt.Errorf("--creds %s: %w", c.Creds, err)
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
		if parsed, err := url.Parse(one); err != nil || parsed.Host == "" || parsed.User == nil && strings.Contains(one+rest, "@") {
			return errors.New("--nats takes URLs such as nats://HOST:4222, with commas between them; in a password, write , / ? # % as %2C %2F %3F %23 %25")
		}
	}
	return nil
}

// withoutSecrets leaves out all that stands before an @: a name and password, or a token.
func withoutSecrets(urls string) string {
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

type accessCommand struct{}

type accessReport struct {
	Settings string                   `json:"settings"`
	Keys     map[embedded.Role]string `json:"keys"`
}

func (accessCommand) Run(c *call) (err error) {
	held, _ := c.Data.Fabric() // a new directory will do
	name := cmp.Or(c.Fabric, held, events.DefaultFabric)
	r := accessReport{Keys: map[embedded.Role]string{}}
	r.Settings, err = c.Data.Settings(name)
	if err != nil {
		return err
	}
	for _, role := range embedded.Roles {
		r.Keys[role] = c.Data.KeyPath(role)
	}
	if c.JSON {
		return printLine(c.out, r)
	}
	_, err = fmt.Fprintf(c.out, "# Who may do what with fabric %q. The keys here are public.\n%s", name, r.Settings)
	return err
}
