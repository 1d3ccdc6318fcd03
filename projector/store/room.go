package store

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fabricctl/fabricctl/events/files"
)

const (
	// While the disk is full, so many tables of 4 MiB wait in memory before a commit has to.
	waitingTables = 64
	roomPause     = 250 * time.Millisecond
	// damageFile has the next start build the cache again.
	damageFile = "DAMAGED"
)

// A room is the folder that Pebble writes to. Pebble ends the process when some writes fail, so on a full disk
// they wait here instead. It has no journal, for that is what the log is, and so a commit does not wait for them.
type room struct {
	folder string
	log    *slog.Logger
	full   atomic.Bool
}

func (r *room) options() *pebble.Options {
	return &pebble.Options{
		FormatMajorVersion: pebble.FormatNewest, Logger: pebbleLog{r.log},
		FS: vfs.OnDiskFull(privateFS{vfs.Default}, r.await), DisableWAL: true, MemTableStopWritesThreshold: waitingTables,
		EventListener: &pebble.EventListener{DataCorruption: r.condemn},
	}
}

// await returns when there is more room than the log's reserve would free at a time.
func (r *room) await() {
	r.log.Warn("the cache waits for room on the disk", "folder", r.folder)
	r.full.Store(true)
	defer r.full.Store(false)
	for {
		time.Sleep(roomPause)
		if disk, err := vfs.Default.GetDiskUsage(r.folder); err != nil || disk.AvailBytes >= min(16<<20, disk.TotalBytes/8) {
			return
		}
	}
}

func (r *room) condemn(damage pebble.DataCorruptionInfo) {
	r.log.Error("the cache is damaged, and the next start builds it again", "file", damage.Path)
	_ = files.WriteBytes(filepath.Join(r.folder, damageFile), files.Private, nil) // or it is found again
}

func (r *room) condemned() bool {
	_, err := os.Stat(filepath.Join(r.folder, damageFile))
	return err == nil
}

// leave writes what is in memory and closes Pebble. On a full disk it leaves that to the end of the process.
func (r *room) leave(db *pebble.DB) error {
	closed := make(chan error, 1)
	go func() {
		if err := db.Flush(); err != nil {
			closed <- err
			return
		}
		closed <- db.Close()
	}()
	for !r.full.Load() {
		select {
		case err := <-closed:
			return err
		case <-time.After(roomPause):
		}
	}
	return nil
}

// pebbleLog passes on Pebble's troubles, and keeps it from ending the process in silence.
type pebbleLog struct{ log *slog.Logger }

func (pebbleLog) Infof(string, ...any) {}
func (l pebbleLog) Errorf(format string, v ...any) {
	l.log.Error("pebble: " + fmt.Sprintf(format, v...))
}
func (pebbleLog) Fatalf(format string, v ...any) { panic("pebble: " + fmt.Sprintf(format, v...)) }
