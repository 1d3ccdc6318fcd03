package events

import "github.com/fabricctl/fabricctl/events/internal/wire"

// Kinds that are about the log itself.
const (
	KindClaim Kind = "asked.claim"
	KindStray Kind = wire.KindStray
)

// Claim says that a new writer goes on as this author. Whoever wrote before is fenced off.
type Claim struct {
	Host string `json:"host"`
}

// Stray stands in for a message on the stream that is no event, so that readers can go on behind it.
type Stray struct {
	Subject string `json:"subject"`
	Problem string `json:"problem"`
	Size    int    `json:"size"`
	Opening []byte `json:"opening"` // its first bytes
}

// Kind implements Body.
func (*Claim) Kind() Kind { return KindClaim }

// Kind implements Body.
func (*Stray) Kind() Kind { return KindStray }
