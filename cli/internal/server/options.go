package server

import (
	"log/slog"
	"os"

	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Scripts wait for these lines of the server's log.
const (
	SubnetUp   = "SUBNET UP"
	Monitoring = "serving metrics and health"
)

// Mode says what a server manages.
type Mode int

// The modes. Each also steers RoCE flows.
const (
	Umad     Mode = iota // the fabric behind this machine's port
	Sim                  // the built-in fabric
	NoBridge             // a fabric whose bridges are processes of their own
	RoCEOnly
)

// Options are a server's settings, with the files that they name already read.
type Options struct {
	Target  client.Target
	Mode    Mode
	Config  events.Config    // the fabric's settings, as this manager has them
	Given   Given            // which of them were not left out
	Cabling *fabric.Topology // of the built-in fabric, if not the default
	Bridge  BridgeOptions
	Log     LogOptions
	Metrics string // an address, or none
	HTTP    string // for the console and the API: an address, or none
	Version string
	Logger  *slog.Logger

	Reload ReloadOptions

	OnAccepted func()            // called once the data directory is known to be this fabric's
	OnConsole  func(link string) // called with the link that signs in
}

// ReloadOptions say how a server reads its settings again.
type ReloadOptions struct {
	Read    func(warnings *slog.Logger) (Options, error) // as a start would now
	Fixed   map[string]string                            // by flag, a digest of each setting that only a start applies
	Signals <-chan os.Signal
}

// BridgeOptions are the same for a bridge in the server and for one on its own.
type BridgeOptions struct {
	Port string
	hwbridge.Options
}

// LogOptions say how a server keeps the log.
type LogOptions struct {
	Listen            string // for the embedded NATS server
	Reserve, LowSpace int64  // in bytes
	AcceptUnsynced    bool
}
