package embedded

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"

	"github.com/gofrs/flock"
	"github.com/nats-io/nkeys"
	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
)

// MostHosts is how many hosts may have a key, and how many may have a bridge.
const MostHosts = 60_000

// hostKeys has the public key of each host that has one. The server needs no more, so seeds may be moved away.
type hostKeys map[events.Name]string

// HostKeyFolder returns where the hosts' seeds are written.
func (d Dir) HostKeyFolder() string { return d.Path(keyFolder, "hosts") }

// HostKeyPath returns the file to which a host's seed is written.
func (d Dir) HostKeyPath(host events.Name) string {
	return d.Path(keyFolder, "hosts", url.PathEscape(string(host))+".nk")
}

func (d Dir) hostKeyList() string { return d.Path(keyFolder, "hosts.json") }

func (d Dir) hostKeys() (hostKeys, error) {
	text, err := os.ReadFile(d.hostKeyList())
	if errors.Is(err, fs.ErrNotExist) {
		return hostKeys{}, nil
	}
	var listed hostKeys
	if err == nil {
		err = json.Unmarshal(text, &listed)
	}
	keys := hostKeys{}
	for host, key := range listed {
		keys[host], err = key, cmp.Or(err, host.Validate()) // a name becomes part of a subject
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.hostKeyList(), err)
	}
	return keys, nil
}

// AddHostKeys gives a key to each host that has none, and returns those hosts.
func (d Dir) AddHostKeys(hosts []events.Name) (added []events.Name, err error) {
	err = d.changeHostKeys(func(keys hostKeys) error {
		for _, host := range hosts {
			if _, has := keys[host]; !has {
				added, keys[host] = append(added, host), ""
			}
		}
		if len(keys) > MostHosts {
			return fmt.Errorf("at most %d hosts may have a key, and these would make %d", MostHosts, len(keys))
		}
		for _, host := range added {
			keys[host], err = writeSeed(d.HostKeyPath(host))
			if err != nil {
				return err
			}
		}
		return syncFileSystem(d.HostKeyFolder()) // once, since a sync for each of 10,000 files takes minutes
	})
	return added, err
}

// RevokeHostKeys takes the keys of some hosts away, and returns those that had one.
func (d Dir) RevokeHostKeys(hosts []events.Name) (revoked []events.Name, err error) {
	err = d.changeHostKeys(func(keys hostKeys) error {
		for _, host := range hosts {
			if _, has := keys[host]; has {
				revoked = append(revoked, host)
			}
			delete(keys, host)
			if err := os.RemoveAll(d.HostKeyPath(host)); err != nil {
				return err
			}
		}
		return nil
	})
	return revoked, err
}

func (d Dir) changeHostKeys(change func(hostKeys) error) error {
	if err := os.MkdirAll(d.HostKeyFolder(), 0o700); err != nil {
		return err
	}
	lock := flock.New(d.Path(keyFolder, "hosts.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Unlock()
	keys, err := d.hostKeys()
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
	return files.WriteBytes(d.hostKeyList(), files.Private, append(text, '\n'))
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
