// Package files is how fabricctl writes a file, and how it makes a temporary folder.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Modes of a new file, before the umask.
const (
	Private fs.FileMode = 0o600
	Public  fs.FileMode = 0o666
)

// Write replaces a file whole or not at all, and returns when it is on disk. A symlink stays, and its target is
// replaced. A file that exists keeps its mode, owner and ACL; mode is for a new one, and for the folders it needs.
// A device, a pipe or a descriptor such as /dev/stdout is written as it is.
func Write(path string, mode fs.FileMode, write func(io.Writer) error) error {
	return replace(path, mode, write, func(*os.File) error { return nil })
}

// Create is Write for a new file. It fails if the path is taken, also if that happens while it writes.
func Create(path string, mode fs.FileMode, write func(io.Writer) error) error {
	requireAbsent := func() error {
		if _, err := os.Lstat(path); err == nil {
			return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
		}
		return nil
	}
	if err := requireAbsent(); err != nil {
		return err
	}
	return replace(path, mode, write, func(file *os.File) error {
		return errors.Join(file.Sync(), requireAbsent()) // in this order, since the sync can take long
	})
}

// replace calls approve with the finished file, just before that takes the path.
func replace(path string, mode fs.FileMode, write func(io.Writer) error, approve func(*os.File) error) error {
	old, err := os.Stat(path) // this also lets the kernel refuse a stranger's symlink in a shared folder
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && !old.Mode().IsRegular() {
		return writeInPlace(path, write)
	}
	searchable := mode | mode&0o444>>2
	target, err := followLinks(path, searchable)
	if err != nil {
		return err
	}
	if isDescriptor(target) {
		return writeInPlace(path, write)
	}
	if old != nil {
		mode = Private // until it has the old one's owner
	}
	folder := filepath.Dir(target)
	file, err := renameio.NewPendingFile(target, renameio.WithTempDir(folder), renameio.WithPermissions(mode))
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer file.Cleanup()
	if err := write(file); err != nil {
		return err
	}
	if old != nil {
		if err := copyAccess(target, old, file.File); err != nil {
			return fmt.Errorf("keep the permissions of %s: %w", path, err)
		}
	}
	if err := approve(file.File); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return syncFolder(folder)
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, mode fs.FileMode, content []byte) error {
	return Write(path, mode, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func isDescriptor(path string) bool {
	var about unix.Statfs_t
	return unix.Statfs(filepath.Dir(path), &about) == nil && about.Type == unix.PROC_SUPER_MAGIC
}

// followLinks returns the file that a path leads to, which need not exist. It makes the folder of the path itself,
// but not of a link's target, which may be on a disk that is not mounted.
func followLinks(path string, folderMode fs.FileMode) (string, error) {
	const mostLinks = 40 // as in Linux
	folder, name := filepath.Split(path)
	if err := os.MkdirAll(folder+".", folderMode); err != nil {
		return "", err
	}
	for range mostLinks {
		resolved, err := withoutParents(folder + ".")
		if err != nil {
			return "", fmt.Errorf("write %s: %w", path, err)
		}
		target := filepath.Join(resolved, name)
		next, notLink := os.Readlink(target)
		if notLink != nil || isDescriptor(target) {
			return target, nil
		}
		if !filepath.IsAbs(next) {
			next = resolved + "/" + next
		}
		folder, name = filepath.Split(next)
	}
	return "", fmt.Errorf("write %s: %w", path, syscall.ELOOP)
}

// withoutParents resolves each ".." of a folder, which filepath.Join would do without regard to a symlink before it.
// Any other path is left to the kernel, since a link such as /proc/PID/root does not lead where its text says.
func withoutParents(folder string) (string, error) {
	if !slices.Contains(strings.Split(folder, "/"), "..") {
		return folder, nil
	}
	return filepath.EvalSymlinks(folder)
}

// copyAccess lets those use a new file who could use the old one, and nobody else but its writer.
func copyAccess(oldPath string, old fs.FileInfo, file *os.File) error {
	const (
		aclName    = "system.posix_acl_access"
		largestACL = 64 << 10
	)
	owner, mode := old.Sys().(*syscall.Stat_t), old.Mode().Perm()
	if err := file.Chown(-1, int(owner.Gid)); err != nil {
		mode &^= 0o070 // these rights were another group's
	}
	acl := make([]byte, largestACL)
	size, noACL := unix.Getxattr(oldPath, aclName, acl)
	if noACL != nil {
		_ = unix.Fremovexattr(int(file.Fd()), aclName) // in case the folder gave it one
	} else if err := unix.Fsetxattr(int(file.Fd()), aclName, acl[:size], 0); err != nil {
		return err
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	_ = file.Chown(int(owner.Uid), -1) // only root may give a file away
	return nil
}

// syncFolder makes a rename outlast a power failure, where the folder may be read and its file system can do so.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err == nil {
		err = errors.Join(folder.Sync(), folder.Close())
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
