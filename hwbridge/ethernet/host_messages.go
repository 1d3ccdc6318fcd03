package ethernet

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// What one host may have, and send at once.
const (
	MostAddresses   = 64
	MostConnections = 16_384
	MostPerRequest  = 512 // of Asks, of InUse and of Closed
	longestUser     = 64
)

// A HostRequest goes from a host's bridge to the server. The bridge sends the next when it has the answer.
// One with nothing to say is a heartbeat.
type HostRequest struct {
	Session uint64 // drawn when the bridge starts
	Number  uint64 // counts the session's requests from 1, over all its links

	Hello   *Hello // InUse begins the host's whole set
	More    bool   // the next request goes on with that
	Asks    []ethernet.Connection
	InUse   []ethernet.Connection
	Closed  []events.ConnectionID
	Written bool // the ports file has the flows that were sent last
}

// Hello says what a host is.
type Hello struct {
	Addresses []netip.Addr `json:"addresses,omitempty"` // as its operator gave them
	Found     []netip.Addr `json:"found,omitempty"`     // or else on its RoCE ports
	File      bool         `json:"file,omitzero"`       // it keeps a ports file
}

// Verdict is what the server made of a request.
type Verdict string

// The verdicts.
const (
	Taken    Verdict = ""
	Unknown  Verdict = "unknown"  // the server does not have this bridge's set, and wants a Hello
	Failed   Verdict = "failed"   // it may work later
	Refused  Verdict = "refused"  // the Hello will not work until an operator acts
	Replaced Verdict = "replaced" // another bridge has said Hello under this name
)

// A HostAnswer goes from the server to a host's bridge. With no Number it answers nothing: the bridge was Replaced,
// or should send a request, since its flows have changed.
type HostAnswer struct {
	Session uint64  `json:"session"`
	Number  uint64  `json:"number,omitzero"`
	Verdict Verdict `json:"verdict,omitzero"`
	Why     string  `json:"why,omitzero"` // of the verdict, or else why something was left out

	Ports     []events.UDPPort `json:"ports,omitempty"`     // one for each of Asks
	Addresses []netip.Addr     `json:"addresses,omitempty"` // after a Hello: those that are the host's

	Heartbeat time.Duration `json:"heartbeat,omitzero"` // the longest that the bridge may be quiet
	Spread    time.Duration `json:"spread,omitzero"`    // over which all bridges return after an outage

	// The whole of the ports file, if that has changed. It takes as many messages as it needs.
	Part  int              `json:"part,omitzero"` // from 1
	Parts int              `json:"parts,omitzero"`
	Flows []ethernet.Entry `json:"flows,omitempty"`
}

// CheckConnection refuses what cannot be a RoCEv2 connection, or would make the log's events large.
func CheckConnection(c ethernet.Connection) error {
	switch {
	case !IsHostAddress(c.From) || !IsHostAddress(c.To) || c.From.Is4() != c.To.Is4():
		return errors.New("a connection needs two IP addresses of one kind")
	case c.Port != 0 && c.Port < events.FirstUDPPort:
		return fmt.Errorf("%d is not a source port of RoCEv2", c.Port)
	case len(c.User) > longestUser:
		return fmt.Errorf("a user's name may have %d bytes", longestUser)
	}
	return c.Job.Validate()
}

// IsHostAddress says whether an address is one that ethernet.ParseAddress could return.
func IsHostAddress(a netip.Addr) bool {
	return a.IsValid() && !a.IsUnspecified() && !a.Is4In6() && a.Zone() == ""
}
