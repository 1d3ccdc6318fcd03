// Package embedded keeps a fabric's log in a data directory, on a NATS server inside this process.
package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
)

// Dir is the path of a data directory.
type Dir string

const (
	format = 1

	markerFile = "fabric.json"
	lockFile   = "lock"
	urlFile    = "server.url"
	damageFile = "doubted"
	logFolder  = "log"
	keyFolder  = "keys"

	// A command that opens the log holds the lock for a moment, and so may a server that is stopping.
	lockTimeout      = 3 * time.Second
	lockPollInterval = 20 * time.Millisecond
)

type marker struct {
	Format int           `json:"format"`
	Fabric events.Fabric `json:"fabric"`
}

// Path returns a file or folder inside the directory.
func (d Dir) Path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// ErrNoFabric means that a directory has never held a log.
var ErrNoFabric = errors.New("holds no fabric")

// Fabric returns the name of the fabric that the directory holds.
func (d Dir) Fabric() (events.Fabric, error) {
	var m marker
	err := d.read(markerFile, &m)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s %w", d, ErrNoFabric)
	case errors.As(err, new(*json.SyntaxError)):
		return "", fmt.Errorf(`%w; it should read like {"format":%d,"fabric":%q}`, err, format, events.DefaultFabric)
	case err != nil:
		return "", err
	case m.Format > format:
		return "", fmt.Errorf("%s has format %d, and this fabricctl reads up to %d: upgrade", d, m.Format, format)
	}
	return m.Fabric, nil
}

// Claim locks the directory for one fabric's server, and makes it if need be. An empty name accepts the
// fabric that is there. JetStream has no lock of its own, and two servers would lose each other's events.
func (d Dir) Claim(name events.Fabric) (held events.Fabric, release func() error, err error) {
	_, err = d.Fabric()
	if errors.Is(err, ErrNoFabric) {
		if err := d.requireEmpty(); err != nil {
			return "", nil, err
		}
	}
	release, err = d.lock()
	if err != nil {
		return "", nil, err
	}
	held, err = d.Fabric()
	switch {
	case errors.Is(err, ErrNoFabric):
		held = name
		if name == "" {
			held = events.DefaultFabric
		}
		err = d.write(markerFile, marker{format, held})
	case err == nil && name != "" && name != held:
		err = fmt.Errorf("%s holds fabric %q, not %q: give each fabric its own --data", d, held, name)
	}
	if err != nil {
		return "", nil, errors.Join(err, release())
	}
	return held, release, nil
}

func (d Dir) lock() (release func() error, err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(d.Path(lockFile))
	_, err = lock.TryLockContext(ctx, lockPollInterval)
	if ctx.Err() != nil {
		return nil, fmt.Errorf("another fabricctl is using %s: stop it, or give this one its own --data", d)
	}
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(d.Path(urlFile)); err != nil { // left by a server that was killed
		return nil, errors.Join(err, lock.Unlock())
	}
	return func() error { return errors.Join(os.RemoveAll(d.Path(urlFile)), lock.Unlock()) }, nil
}

func (d Dir) requireEmpty() error {
	entries, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name != lockFile && name != keyFolder && name != "lost+found" && name[0] != '.' {
			return fmt.Errorf("%s is not empty (it has %s): give a new directory with --data", d, name)
		}
	}
	return nil
}

// HoldsLog says whether the log is here, and not on another NATS server.
func (d Dir) HoldsLog() bool {
	return d.has(logFolder) || d.has(reserveFolder) // the reserve tells of a log that was lost
}

// MarkDamaged notes that a reader found damage which the files do not show.
func (d Dir) MarkDamaged() error { return files.WriteBytes(d.Path(damageFile), files.Private, nil) }

// MarkedDamaged says whether MarkDamaged was ever called.
func (d Dir) MarkedDamaged() bool { return d.has(damageFile) }

func (d Dir) has(name string) bool {
	_, err := os.Stat(d.Path(name))
	return err == nil
}

// Announce tells commands where the running server listens.
func (d Dir) Announce(url string) error {
	return files.WriteBytes(d.Path(urlFile), files.Private, []byte(url+"\n"))
}

func (d Dir) read(name string, into any) error {
	text, err := os.ReadFile(d.Path(name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", d.Path(name), err)
	}
	return nil
}

func (d Dir) write(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return files.WriteBytes(d.Path(name), files.Private, append(text, '\n'))
}

// ErrNoServer means that no server is running on a directory.
var ErrNoServer = errors.New("no server is running")

// URL returns where the directory's server listens, or ErrNoServer. It waits for one that is starting.
func (d Dir) URL() (string, error) {
	try := func() (string, error) {
		release, free, err := d.readLock()
		if err != nil {
			return "", backoff.Permanent(err)
		}
		if free {
			return "", backoff.Permanent(errors.Join(ErrNoServer, release()))
		}
		url, err := os.ReadFile(d.Path(urlFile))
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s is locked, but its server does not listen", d)
		}
		return strings.TrimSpace(string(url)), backoff.Permanent(err)
	}
	pauses := backoff.WithBackOff(backoff.NewConstantBackOff(lockPollInterval))
	return backoff.Retry(context.Background(), try, pauses, backoff.WithMaxElapsedTime(startTimeout))
}

// WhileIdle keeps servers out during a call, which must be brief. It fails if one is in.
func (d Dir) WhileIdle(call func() error) error {
	release, free, err := d.readLock()
	if err != nil {
		return err
	}
	if !free {
		return fmt.Errorf("a server has just started on %s: try again", d)
	}
	defer release()
	return call()
}

// Cache returns the folder of the projection's store.
func (d Dir) Cache() string { return d.Path("pebble") }

// readLock keeps servers out until release, unless one is in. It writes nothing, so the directory may be read-only.
func (d Dir) readLock() (release func() error, free bool, err error) {
	lock := flock.New(d.Path(lockFile), flock.SetFlag(os.O_RDONLY))
	free, err = lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return lock.Unlock, true, nil
	}
	return lock.Unlock, free, err
}
