package ethernet

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/netip"
	"os"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet/feed"
)

// Host is the bridge on a host. Only an application can set its own port, so all that it can do is keep a file.
type Host struct {
	Name    events.Name
	Address netip.Addr
	File    string
	Logger  *slog.Logger
}

// fileMode lets every application on the host read its ports.
const fileMode = 0o644

type portsFile struct {
	Host    events.Name      `json:"host"`
	Address netip.Addr       `json:"address"`
	Flows   []ethernet.Entry `json:"flows"`
}

// Run makes the host known, and then keeps its file as the log would have it.
func (b Host) Run(f *feed.Feed) error {
	if err := b.deliver(f); err != nil { // first, so that a host that cannot write is not waited for
		return err
	}
	if logged := f.Hosts[b.Name]; logged.Address != b.Address || !logged.Bridged {
		hosts := []events.EthernetHost{{Name: b.Name, Address: b.Address}}
		if err := f.Append(0, &events.Ethernet{Hosts: hosts}); err != nil {
			return err
		}
	}
	b.Logger.Info("watching", "host", b.Name, "address", b.Address, "file", b.File)
	for {
		steered, asked := f.Steered, f.Asked
		if err := b.deliver(f); err != nil {
			return err
		}
		changed := func() bool { return f.Steered != steered || f.Asked != asked }
		if err := f.Wait(feed.Until{State: changed}); err != nil {
			return err
		}
	}
}

func (b Host) deliver(f *feed.Feed) error {
	flows := f.Ports(b.Address)
	if err := b.write(portsFile{b.Name, b.Address, flows}); err != nil {
		return err
	}
	for flow := range f.Registered() {
		if flow.From == b.Address && flow.Changed > f.Delivered[b.Address] {
			b.Logger.Info("delivered", "seq", f.Steered, "flows", len(flows))
			return f.Append(f.Steered, &events.Delivered{Host: b.Address, Steering: f.Steered})
		}
	}
	return nil
}

// write replaces the file whole, and only if it differs, so that those who watch it are not notified in vain.
func (b Host) write(content portsFile) error {
	text, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	text = append(stream.Escape(text), '\n')
	old, err := os.ReadFile(b.File)
	if err == nil && bytes.Equal(old, text) {
		return nil
	}
	return files.WriteBytes(b.File, fileMode, text)
}
