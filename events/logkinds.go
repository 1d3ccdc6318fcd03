package events

import "github.com/fabricctl/fabricctl/events/internal/wire"

// Kinds that are about the log itself, each with its authors.
const (
	KindClaim Kind = "asked.claim"  // any
	KindStray Kind = wire.KindStray // nobody: readers make it, and it is not stored

	KindArchived   Kind = wire.KindArchived    // archive
	KindCheckpoint Kind = "applied.checkpoint" // archive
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

// Archived says which files hold the log's oldest events. It is stored before they leave the stream, and replaces
// the one before it.
type Archived struct {
	Archives []Archive  `json:"archives"` // all of them, the oldest first
	Chains   []ChainEnd `json:"chains"`   // where each author's chain ends in them
}

// Archive is an export of one stretch of the log.
type Archive struct {
	File       string `json:"file"`       // its absolute path
	First      Seq    `json:"first"`      // its first message
	Last       Seq    `json:"last"`       // its last
	Sum        Sum    `json:"sum"`        // of that one
	Checkpoint Seq    `json:"checkpoint"` // the event with the state after that one
}

// ChainEnd is an author's last message in the archives.
type ChainEnd struct {
	Author Author `json:"author"` // who wrote it
	Sum    Sum    `json:"sum"`    // its checksum
}

// Checkpoint is the state at the end of an archive, from which a manager starts if it has neither file nor cache.
type Checkpoint struct {
	Packed [][]byte `json:"packed"` // in pieces; only fabricctl reads it
}

// Kind is KindArchived.
func (*Archived) Kind() Kind { return KindArchived }

// Kind is KindCheckpoint.
func (*Checkpoint) Kind() Kind { return KindCheckpoint }
