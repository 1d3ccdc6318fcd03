package embedded

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fabricctl/fabricctl/events"
)

// Replay fills an empty directory from an exported log. If that fails, the directory stays empty.
func (d Dir) Replay(ctx context.Context, name string, export io.Reader, progress func(events.Event)) (err error) {
	if err := d.requireEmpty(); err != nil {
		return err
	}
	release, err := d.lock()
	if err != nil {
		return err
	}
	staging := d.Path(".replay")
	defer func() { err = errors.Join(err, os.RemoveAll(staging), release()) }()
	if err := errors.Join(d.requireEmpty(), os.RemoveAll(staging)); err != nil {
		return err
	}
	server, err := private(staging)
	if err != nil {
		return err
	}
	var head events.Head
	log, err := events.Replay(ctx, server.Conn, name, export, func(event events.Event) {
		head = events.Head{Seq: event.Seq, Sum: event.Sum}
		progress(event)
	})
	server.Close()
	if err != nil {
		return err
	}
	if err := syncFolder(staging); err != nil {
		return err
	}
	if err := os.Rename(staging, d.Path(logFolder)); err != nil {
		return err
	}
	if err := d.SaveHead(head); err != nil {
		return err
	}
	return d.write(markerFile, marker{format, log.Fabric()})
}

func syncFolder(folder string) error {
	return filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
}
