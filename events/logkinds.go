package events

import "github.com/fabricctl/fabricctl/events/internal/wire"

// Kinds that are about the log itself, each with its authors.
const (
	KindClaim Kind = "asked.claim"  // any
	KindStray Kind = wire.KindStray // nobody: readers make it, and it is not stored
)

// Claim says that a new writer goes on as this author. Whoever wrote before is fenced off.
type Claim struct {
	Host string `json:"host"` // the name of the writer's machine
}

// Stray stands in for a message on the stream that is no event, so that readers can go on behind it.
type Stray struct {
	Subject string `json:"subject"` // where it was published
	Problem string `json:"problem"` // why it is no event
	Size    int    `json:"size"`    // in bytes
	Opening []byte `json:"opening"` // its first bytes
}

// Kind is KindClaim.
func (*Claim) Kind() Kind { return KindClaim }

// Kind is KindStray.
func (*Stray) Kind() Kind { return KindStray }
