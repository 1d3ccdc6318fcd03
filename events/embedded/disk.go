package embedded

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	reserveFolder = "reserve"
	// The reserve is freed a share at a time, since whatever fills the disk may take what is free.
	shares = 16
	// What JetStream writes beside an event, with room to spare.
	margin = 128 << 10
)

// ErrFull means that the disk has no room for an event, and the reserve is spent.
var ErrFull = errors.New("the disk is full")

func diskIsFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// Disk is the stream.Keeper of a directory. It holds space in reserve, and gives that to the log alone.
type Disk struct {
	headNote
	dir   Dir
	holds bool  // the log; else that is on another server
	share int64 // bytes

	reserving sync.Mutex
	held      int // shares
}

// Space is the state of a Disk, in bytes.
type Space struct {
	Size, Free    int64
	Reserve, Left int64 // the whole reserve, and what there is of it now
}

// OpenDisk manages the space of a directory that was claimed, with a reserve of at most an eighth of the disk.
func OpenDisk(d Dir, holdsLog bool, reserve int64) (disk *Disk, err error) {
	disk = &Disk{dir: d, holds: holdsLog}
	space, err := disk.Space()
	if err != nil {
		return nil, err
	}
	if holdsLog {
		disk.share = min(reserve, space.Size/8) / shares
	}
	for disk.share > 0 && disk.held < shares && allocated(disk.sharePath(disk.held)) {
		disk.held++
	}
	disk.Refill()
	if err := disk.MakeRoom(margin); err != nil {
		return nil, err
	}
	disk.newest = d.latest().Seq
	flags := os.O_WRONLY | os.O_CREATE
	if disk.newest == 0 {
		flags |= os.O_TRUNC
	}
	disk.file, err = os.OpenFile(d.Path(latestFile), flags, 0o600)
	return disk, err
}

// Close leaves the reserve in place for the next start.
func (d *Disk) Close() error { return d.file.Close() }

func (d *Disk) sharePath(n int) string { return d.dir.Path(reserveFolder, fmt.Sprint(n)) }

func allocated(path string) bool {
	var file unix.Stat_t
	return unix.Stat(path, &file) == nil && file.Blocks > 0
}

// Space measures the disk.
func (d *Disk) Space() (Space, error) {
	d.reserving.Lock()
	defer d.reserving.Unlock()
	return d.space()
}

func (d *Disk) space() (Space, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(string(d.dir), &fs); err != nil {
		return Space{}, fmt.Errorf("measure %s: %w", d.dir, err)
	}
	const ownBlocks = 4096 // ext4 keeps these even from root
	free, block := int64(fs.Bavail), int64(fs.Bsize)
	if os.Geteuid() == 0 {
		free = max(free, int64(fs.Bfree)-ownBlocks)
	}
	return Space{int64(fs.Blocks) * block, free * block, shares * d.share, int64(d.held) * d.share}, nil
}

// MakeRoom implements stream.Keeper. JetStream stops for good at a failed write, so it is better not to try one.
func (d *Disk) MakeRoom(bytes int) error {
	d.reserving.Lock()
	defer d.reserving.Unlock()
	for d.holds {
		// A batch is written twice. A disk that cannot be measured may yet be written.
		space, err := d.space()
		if err != nil || space.Size == 0 || space.Free >= 2*int64(bytes)+margin {
			break
		}
		if d.held == 0 {
			return fmt.Errorf("%w under %s", ErrFull, d.dir)
		}
		d.held--
		_ = os.Remove(d.sharePath(d.held)) // what counts is the next measure
	}
	return nil
}

// Refill takes back what it can of the reserve, and leaves as much again free.
func (d *Disk) Refill() {
	d.reserving.Lock()
	defer d.reserving.Unlock()
	for d.share > 0 && d.held < shares {
		space, err := d.space()
		if err != nil || space.Free < space.Reserve+d.share {
			return
		}
		err = d.allocate(d.sharePath(d.held))
		if err != nil {
			return
		}
		d.held++
	}
}

// allocate makes a file that has blocks but no length, so that a backup has nothing to copy.
func (d *Disk) allocate(path string) error {
	if err := os.MkdirAll(d.dir.Path(reserveFolder), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	err = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, d.share)
	if errors.Is(err, unix.EOPNOTSUPP) {
		d.share = 0
	}
	return err
}
