package embedded

import (
	"fmt"
	"os"

	"github.com/fabricctl/fabricctl/events/files"
)

// Copy is a server on a throwaway copy of a directory's log.
type Copy struct {
	*Server
	remove func()
}

// OpenCopy serves a copy of the log of a directory that has no server. JetStream truncates a damaged
// store when it opens one, so reading must never open the original.
func OpenCopy(d Dir) (*Copy, error) {
	release, free, err := d.readLock()
	if err != nil {
		return nil, err
	}
	if !free {
		return nil, fmt.Errorf("a server has just started on %s: try again", d)
	}
	defer release()
	if !d.HoldsLog() {
		return nil, fmt.Errorf("%s has no log of its own; if it is on another NATS server, give --nats", d)
	}
	folder, remove, err := files.TempDir()
	if err != nil {
		return nil, err
	}
	copied := &Copy{remove: remove}
	if d.has(logFolder) {
		err = os.CopyFS(folder, os.DirFS(d.Path(logFolder)))
	}
	if err == nil {
		copied.Server, err = private(folder)
	}
	if err != nil {
		remove()
		return nil, err
	}
	return copied, nil
}

// Close stops the server and deletes the copy.
func (c *Copy) Close() {
	c.Server.Close()
	c.remove()
}
