package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/cli/internal/web"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/history/archive"
)

const freeLoopbackPort = "127.0.0.1:0"

type consoleCommand struct {
	Files []string `arg:"" optional:"" name:"file" predictor:"file" help:"An export, or dumps as import takes them. The default is the log of --data or --nats."`
	HTTP  string   `setting:"-" placeholder:"ADDR" default:"127.0.0.1:0" help:"Where to listen (default: a free port on loopback). Any other host needs --tls-cert."`
	nameFlags
}

func (o consoleCommand) Run(c *call) error {
	certificate, err := c.client.Certificate()
	if err != nil {
		return err
	}
	listener, err := web.Listen(o.HTTP, certificate)
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	defer listener.Close()
	if c.NATS == "" { // the certificate is for browsers, and the directory's own server asks for none
		c.client.TLSCert, c.client.TLSKey = "", ""
		defer func() { c.client.TLSCert, c.client.TLSKey = c.TLSCert, c.TLSKey }() // a damaged log takes a second run
	}
	session := &client.Session{Client: c.client, Life: c.ctx}
	if len(o.Files) > 0 {
		folder, remove, err := files.TempDir()
		if err != nil {
			return err
		}
		defer remove()
		session.Client = &client.Client{Target: client.Target{Data: embedded.Dir(folder)}, Logger: c.client.Logger}
		if err := o.fill(c, session.Client.Data); err != nil {
			return err
		}
	}
	defer session.Close()
	if _, err := api.Moment.Call(c.ctx, session, api.AtRequest{}); err != nil {
		return err
	}
	server := web.New(listener, session, o.token(c), version())
	c.logger().Info(web.Serving, "link", server.Link())
	return c.untilStopped(server.Serve(c.ctx))
}

// token is the data directory's. Where there is none to be had, the link is the only way in.
func (o consoleCommand) token(c *call) string {
	if _, absent := os.Stat(string(c.Data)); absent != nil {
		return rand.Text()
	}
	return web.TokenOf(c.Data, c.logger())
}

// fill makes a log of the files.
func (o consoleCommand) fill(c *call, data embedded.Dir) error {
	info, err := os.Stat(o.Files[0])
	single := len(o.Files) == 1 && err == nil && !info.IsDir()
	if single {
		if err := replayInto(c, data, o.Files[0]); !errors.Is(err, stream.ErrNotExport) {
			return err
		}
	}
	snapshots, err := archive.Find(o.Files, time.Now())
	if err != nil && single { // it has no date, and one dump needs none to be put in order
		snapshots, err = archive.Find([]string{o.Files[0] + "@" + info.ModTime().Format(time.RFC3339)}, time.Now())
	}
	if err != nil {
		return err
	}
	return importInto(c, data, snapshots, o.nameFlags)
}

func replayInto(c *call, data embedded.Dir, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	progress := api.Progress(c.ctx)
	return data.Replay(c.ctx, path, file, func(event events.Event) { progress("reading event " + count(event.Seq)) })
}
