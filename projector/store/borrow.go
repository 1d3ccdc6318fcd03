package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
)

// Borrow is Open for a command that must leave the folder as it is, and may have no right to write there. It fails if
// the cache there does not fit the log. whileIdle must keep servers out during a call; afterwards one may start.
//
// Pebble never changes a table's file. So it runs in a temporary folder, which has copies of its few other files and
// links to the tables as they are open here.
func Borrow(
	ctx context.Context, path string, whileIdle func(func() error) error, log *stream.Log, logger *slog.Logger,
) (_ *Projection, release func(), err error) {
	if _, err := os.Stat(path); err != nil {
		return nil, nil, err
	}
	temporary, remove, err := files.TempDir()
	if err != nil {
		return nil, nil, err
	}
	var tables []*os.File
	unlink := func() {
		remove()
		for _, table := range tables {
			table.Close()
		}
	}
	err = whileIdle(func() (err error) {
		tables, err = link(path, temporary)
		return err
	})
	p := newProjection(log, func(stream.Head) error { return nil }, logger)
	if err == nil {
		err = p.load(ctx, &folder{path: temporary, log: logger, borrowed: true})
	}
	if err != nil {
		unlink()
		return nil, nil, err
	}
	release = func() {
		p.recent.forget()
		_ = p.store.db.Close() // nothing in it is to last
		unlink()
	}
	if err := p.catchUp(ctx, logger); err != nil {
		release()
		return nil, nil, err
	}
	return p, release, nil
}

func link(from, to string) (tables []*os.File, err error) {
	entries, err := os.ReadDir(from)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if filepath.Ext(source) != ".sst" {
			content, err := os.ReadFile(source)
			if err := cmp.Or(err, os.WriteFile(target, content, files.Private)); err != nil {
				return tables, err
			}
			continue
		}
		table, err := os.Open(source)
		if err != nil {
			return tables, err
		}
		tables = append(tables, table)
		if err := os.Symlink(fmt.Sprint("/proc/self/fd/", table.Fd()), target); err != nil {
			return tables, err
		}
	}
	return tables, nil
}
