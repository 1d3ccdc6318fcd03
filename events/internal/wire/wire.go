// Package wire is the format of the log's messages: checksums, parts and each author's chain. It does no I/O, and
// knows nothing of what events say.
package wire

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// Seq is a position in a fabric's log.
type Seq uint64

// Sum is a message's checksum.
type Sum string

// Kind says what an event's body is.
type Kind string

// Author names a writer.
type Author string

// The authors whose events a manager writes itself.
const (
	ByBridge Author = "bridge"
	ByRouter Author = "router"
	ByRoCE   Author = "roce"
	ByServer Author = "server"
)

// Managers lists them. No other client may append as one.
var Managers = []Author{ByBridge, ByRouter, ByRoCE, ByServer}

// IsManager says whether an author is one of Managers.
func IsManager(author Author) bool { return slices.Contains(Managers, author) }

// Schema is the version of the format that is written, and the newest that is read.
const Schema = 1

// Header converts to events.Header, which describes the fields.
type Header struct {
	Schema int       `json:"schema"`
	Kind   Kind      `json:"kind"`
	Author Author    `json:"author"`
	Time   time.Time `json:"time"`
	Cause  Seq       `json:"cause"`
}

// Fabric names a fabric in subjects and in its stream's name.
type Fabric string

var fabricName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Validate refuses a name that would not be one word of a subject.
func (f Fabric) Validate() error {
	if !fabricName.MatchString(string(f)) {
		return fmt.Errorf("%q cannot name a fabric: use up to 64 letters, digits, - and _", f)
	}
	return nil
}

// Stream returns the name of the fabric's JetStream stream.
func (f Fabric) Stream() string { return "fabric_" + string(f) }

// Subject returns where an author's events of one kind go. Either may be a wildcard.
func (f Fabric) Subject(author Author, kind Kind) string {
	return fmt.Sprintf("fabric.%s.%s.%s", f, author, kind)
}

// Damage is the error for a log that is not as it was written.
type Damage struct {
	Seq     Seq // the first message that cannot be trusted
	Problem string
}

func (d *Damage) Error() string {
	return fmt.Sprintf("the log is damaged: event %d %s", d.Seq, d.Problem)
}

// ErrUpgrade is wrapped by the error for a manager's event of a newer schema.
var ErrUpgrade = errors.New("upgrade")

// Unreadable says whether reading ended at an event that is damaged, or of a newer schema.
func Unreadable(err error) bool { return errors.Is(err, ErrUpgrade) || errors.As(err, new(*Damage)) }

// An archive is noted in the log itself, by this author in an event of this kind.
const (
	ByArchive    Author = "archive"
	KindArchived Kind   = "applied.archive"
)

// Archive converts to events.Archive, which describes the fields.
type Archive struct {
	File       string `json:"file"`
	First      Seq    `json:"first"`
	Last       Seq    `json:"last"`
	Sum        Sum    `json:"sum"`
	Checkpoint Seq    `json:"checkpoint"`
}

// ArchiveError is the error for events that have left the log, and whose file cannot be read.
type ArchiveError struct {
	Archive
	Err error
}

func (e *ArchiveError) Error() string {
	const text = "events %d to %d were archived in %s: %v; put it back, or give its new place to `fabricctl archive`"
	return fmt.Sprintf(text, e.First, e.Last, e.File, e.Err)
}
