package embedded

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
)

// Archive runs an archival on a directory that has no server.
func Archive(ctx context.Context, d Dir, archival stream.Archival) (archive events.Archive, err error) {
	if err := requireOwner(d); err != nil {
		return archive, err
	}
	fabric, release, err := d.Claim("")
	if err != nil {
		return archive, err
	}
	defer release()
	if err := Inspect(d, fabric); err != nil {
		return archive, err
	}
	if err := allowPurge(d, fabric); err != nil {
		return archive, err
	}
	own, err := unlisted(d.Path(logFolder), true)
	if err != nil {
		return archive, err
	}
	defer own.Close()
	done := make(chan struct{})
	failure := own.closeOnFailure(done)
	log, err := stream.Create(ctx, own.Conn, fabric)
	if err == nil {
		archive, err = archival.Run(ctx, log)
	}
	close(done)
	if err := errors.Join(<-failure, err); err != nil {
		return archive, err
	}
	head, err := headOf(ctx, log)
	if err != nil {
		return archive, err
	}
	return archive, d.SaveHead(head)
}

// requireOwner keeps root from leaving files in a log that its server could not open.
func requireOwner(d Dir) error {
	var about unix.Stat_t
	if err := unix.Stat(d.Path(logFolder), &about); err != nil {
		return fmt.Errorf("%s: %w", d.Path(logFolder), err)
	}
	if int(about.Uid) != os.Geteuid() {
		return fmt.Errorf("the log in %s belongs to user %d, who must own the archive and run this", d, about.Uid)
	}
	return nil
}

// allowPurge lifts deny_purge from a stream that was made with it, as an archive needs. JetStream refuses that change,
// so it is made in the stream's description before the server starts. If a crash leaves no description, stream.Create
// makes one anew, and the messages stay.
func allowPurge(d Dir, fabric events.Fabric) error {
	description := filepath.Join(streamFolder(d, fabric), server.JetStreamMetaFile)
	checksum := filepath.Join(streamFolder(d, fabric), server.JetStreamMetaFileSum)
	text, _ := os.ReadFile(description) // the server reports one that cannot be read
	allowed := bytes.Replace(text, []byte(`"deny_purge":true`), []byte(`"deny_purge":false`), 1)
	if bytes.Equal(text, allowed) {
		return nil
	}
	sum := newHash(fabric.Stream())
	sum.Write(allowed)
	if err := os.Remove(description); err != nil {
		return err
	}
	if err := files.WriteBytes(checksum, files.Private, hex.AppendEncode(nil, sum.Sum(nil))); err != nil {
		return err
	}
	return files.WriteBytes(description, files.Private, allowed)
}
