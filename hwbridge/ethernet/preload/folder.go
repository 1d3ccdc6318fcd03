package preload

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// In the folder of tables anybody may make a file, but not list, delete or rename those of others.
const folderMode = fs.ModeDir | fs.ModeSticky | 0o733

// A folder of tables is locked by the one bridge that serves it. It outlives that bridge.
type folder struct {
	path         string
	lock, events *os.File
}

func openFolder(path string) (*folder, error) {
	if err := makeOpenFolders(path); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	f := &folder{path: path, lock: lock}
	if err := f.claim(); err != nil {
		f.close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// makeOpenFolders is MkdirAll for folders that every user must pass through, whatever the umask.
func makeOpenFolders(path string) error {
	_, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeOpenFolders(filepath.Dir(path)); err != nil {
		return err
	}
	err = os.Mkdir(path, 0o755)
	if errors.Is(err, fs.ErrExist) { // it may be somebody's link, which Chmod would follow
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(path, 0o755)
}

func (f *folder) claim() error {
	about, err := f.lock.Stat()
	if err != nil {
		return err
	}
	if owner(about) != uint32(os.Geteuid()) {
		return errors.New("it is another user's")
	}
	if some, _ := f.lock.Readdirnames(1); len(some) > 0 && about.Mode() != folderMode {
		return errors.New("it has files, and is no bridge's folder")
	}
	if unix.Flock(int(f.lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return errors.New("another bridge serves it")
	}
	if err := f.lock.Chmod(folderMode); err != nil {
		return err
	}
	inotify, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return fmt.Errorf("inotify: %w", err)
	}
	f.events = os.NewFile(uintptr(inotify), "inotify")
	_, err = unix.InotifyAddWatch(inotify, f.path, unix.IN_MODIFY|unix.IN_CLOSE_WRITE)
	return os.NewSyscallError("inotify", err)
}

// watch names each file that is written or whose process ends, until close. Linux drops names when they are too many.
func (f *folder) watch(changed func(name string)) error {
	buffer := make([]byte, 64<<10)
	for {
		n, err := f.events.Read(buffer)
		if err != nil {
			return err
		}
		for rest := buffer[:n]; len(rest) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			if name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"); len(name) > 0 {
				changed(string(name))
			}
			rest = rest[end:]
		}
	}
}

func (f *folder) close() {
	f.events.Close()
	f.lock.Close()
}
