package store

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/fabricctl/fabricctl/events/files"
)

const (
	// While the disk is full, so many memtables of 4 MiB wait in memory before a commit has to.
	maxMemTables      = 64
	spacePollInterval = 250 * time.Millisecond
	// Pebble keeps open each table that it has read. Its own limit would take nearly all the descriptors that the
	// server keeps from the bridges.
	maxOpenFiles = 128
	// damageFile has the next start build the cache again.
	damageFile = "DAMAGED"
)

// A folder is where Pebble writes. Pebble ends the process when some writes fail, so on a full disk
// they wait here instead. The log takes the place of a WAL, so a commit does not wait for them.
type folder struct {
	path     string
	log      *slog.Logger
	borrowed bool // for one command, so tidying it up would be in vain
	full     atomic.Bool
	failed   atomic.Bool // a flush or a compaction has, and may for ever
}

func (f *folder) options() *pebble.Options {
	options := &pebble.Options{
		FormatMajorVersion:          pebble.FormatNewest,
		Logger:                      pebbleLog{f.log},
		FS:                          vfs.OnDiskFull(privateFS{vfs.Default}, f.awaitSpace),
		DisableWAL:                  true,
		MemTableStopWritesThreshold: maxMemTables,
		MaxOpenFiles:                maxOpenFiles,
		EventListener: &pebble.EventListener{
			DataCorruption:  f.markDamaged,
			BackgroundError: f.noteFailure,
		},
	}
	options.Experimental.FileCacheShards = 4 // or one for each core, and each rounds its part of the limit up
	if f.borrowed {
		options.DisableAutomaticCompactions, options.DisableTableStats = true, true
		options.L0StopWritesThreshold = math.MaxInt32
	}
	return options
}

// awaitSpace returns when there is more space than the log's reserve would free at a time.
func (f *folder) awaitSpace() {
	f.log.Warn("the cache waits for room on the disk", "folder", f.path)
	f.full.Store(true)
	defer f.full.Store(false)
	for {
		time.Sleep(spacePollInterval)
		disk, err := vfs.Default.GetDiskUsage(f.path)
		if err != nil || disk.AvailBytes >= min(16<<20, disk.TotalBytes/8) {
			return
		}
	}
}

// noteFailure logs only the first, since Pebble tries again and again.
func (f *folder) noteFailure(err error) {
	if !f.failed.Swap(true) {
		f.log.Error("the cache cannot be written, and the next start builds it from the log", "why", err)
	}
}

func (f *folder) markDamaged(damage pebble.DataCorruptionInfo) {
	f.log.Error("the cache is damaged, and the next start builds it again", "file", damage.Path)
	_ = files.WriteBytes(filepath.Join(f.path, damageFile), files.Private, nil) // or it is found again
}

func (f *folder) markedDamaged() bool {
	_, err := os.Stat(filepath.Join(f.path, damageFile))
	return err == nil
}

// close writes what is in memory and closes Pebble. If it cannot write, it leaves that to the end of the process.
func (f *folder) close(db *pebble.DB) error {
	closed := make(chan error, 1)
	go func() {
		if err := db.Flush(); err != nil {
			closed <- err
			return
		}
		closed <- db.Close()
	}()
	for !f.full.Load() && !f.failed.Load() {
		select {
		case err := <-closed:
			return err
		case <-time.After(spacePollInterval):
		}
	}
	return nil
}

// pebbleLog passes on Pebble's errors, and turns its exit into a panic.
type pebbleLog struct{ log *slog.Logger }

func (pebbleLog) Infof(string, ...any) {}
func (l pebbleLog) Errorf(format string, v ...any) {
	l.log.Error("pebble: " + fmt.Sprintf(format, v...))
}
func (pebbleLog) Fatalf(format string, v ...any) { panic("pebble: " + fmt.Sprintf(format, v...)) }
