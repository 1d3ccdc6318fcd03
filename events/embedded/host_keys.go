package embedded

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/nats-io/nkeys"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
)

// MostHosts is how many hosts may have a key, and how many may have a bridge.
const MostHosts = 60_000

// publicKeys has the public key of each host that has one. The server needs no more, so seeds may be moved away.
type publicKeys map[events.Name]string

// HostKeys is the folder to which the hosts' seeds are written. The list of their public keys is beside it.
type HostKeys string

// Path returns the file to which a host's seed is written.
func (k HostKeys) Path(host events.Name) string {
	return filepath.Join(string(k), url.PathEscape(string(host))+".nk")
}

func (k HostKeys) list() string { return string(k) + ".json" }

func (k HostKeys) read() (publicKeys, error) {
	text, err := os.ReadFile(k.list())
	if errors.Is(err, fs.ErrNotExist) {
		return publicKeys{}, nil
	}
	var listed publicKeys
	if err == nil {
		err = json.Unmarshal(text, &listed)
	}
	keys := publicKeys{}
	for host, key := range listed {
		keys[host], err = key, cmp.Or(err, host.Validate()) // a name becomes part of a subject
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.list(), err)
	}
	return keys, nil
}

// Add gives a key to each host that has none, and returns those hosts.
func (k HostKeys) Add(hosts []events.Name) (added []events.Name, err error) {
	err = k.change(func(keys publicKeys) error {
		for _, host := range hosts {
			if _, has := keys[host]; !has {
				added, keys[host] = append(added, host), ""
			}
		}
		if len(keys) > MostHosts {
			return fmt.Errorf("at most %d hosts may have a key, and these would make %d", MostHosts, len(keys))
		}
		for _, host := range added {
			keys[host], err = writeSeed(k.Path(host))
			if err != nil {
				return err
			}
		}
		return syncFileSystem(string(k)) // once, since a sync for each of 10,000 files takes minutes
	})
	return added, err
}

// Revoke takes the keys of some hosts away, and returns those that had one.
func (k HostKeys) Revoke(hosts []events.Name) (revoked []events.Name, err error) {
	err = k.change(func(keys publicKeys) error {
		for _, host := range hosts {
			if _, has := keys[host]; has {
				revoked = append(revoked, host)
			}
			delete(keys, host)
			if err := os.RemoveAll(k.Path(host)); err != nil {
				return err
			}
		}
		return nil
	})
	return revoked, err
}

func (k HostKeys) change(change func(publicKeys) error) error {
	if err := os.MkdirAll(string(k), 0o700); err != nil {
		return err
	}
	lock := flock.New(string(k) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Unlock()
	keys, err := k.read()
	if err != nil {
		return err
	}
	if err := change(keys); err != nil {
		return err
	}
	text, err := json.MarshalIndent(keys, "", "  ")
	if err != nil {
		return err
	}
	return files.WriteBytes(k.list(), files.Private, append(text, '\n'))
}

func writeSeed(path string) (public string, err error) {
	key, err := nkeys.CreateUser()
	if err != nil {
		return "", err
	}
	seed, err := key.Seed()
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(path, seed, files.Private); err != nil {
		return "", err
	}
	return key.PublicKey()
}

func syncFileSystem(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}
