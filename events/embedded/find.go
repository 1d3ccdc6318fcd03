package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fabricctl/fabricctl/events/files"
)

// ErrNoServer means that no server is running on a directory.
var ErrNoServer = errors.New("no server is running")

// URL returns where the directory's server listens, or ErrNoServer. It waits for one that is starting.
func (d Dir) URL() (string, error) {
	for deadline := time.Now().Add(startPatience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if release, free, err := d.share(); err != nil {
			return "", err
		} else if free {
			return "", errors.Join(ErrNoServer, release())
		}
		if url, err := os.ReadFile(d.Path(urlFile)); !errors.Is(err, fs.ErrNotExist) {
			return strings.TrimSpace(string(url)), err
		}
	}
	return "", fmt.Errorf("%s is locked, but its server does not listen", d)
}

// share keeps servers out until release, unless one is in. It writes nothing, so the directory may be read-only.
func (d Dir) share() (release func() error, free bool, err error) {
	lock := flock.New(d.Path(lockFile), flock.SetFlag(os.O_RDONLY))
	free, err = lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return lock.Unlock, true, nil
	}
	return lock.Unlock, free, err
}

// Copy is a server on a throwaway copy of a directory's log.
type Copy struct {
	*Server
	remove func()
}

// OpenCopy serves a copy of the log of a directory that has no server. JetStream truncates a damaged
// store when it opens one, so reading must never open the original.
func (d Dir) OpenCopy() (*Copy, error) {
	release, free, err := d.share()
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
