package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"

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

// Validate refuses what cannot be a key or a certificate, since the libraries read such files whole, and again
// for each connection. A file that cannot be read is left to the commands that need it.
func (f accessFlags) Validate() error {
	for _, path := range []string{f.Creds, f.TLSCA, f.TLSCert, f.TLSKey} {
		info, err := os.Stat(path)
		if err == nil && (!info.Mode().IsRegular() || info.Size() > humanize.MiByte) {
			return fmt.Errorf("%s: a key or certificate must be a plain file of at most 1 MiB", path)
		}
	}
	return nil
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
