package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// Replay fills an empty directory from an exported log. It ends before the first event that is beyond any limit.
func (d Dir) Replay(
	ctx context.Context, name string, export io.Reader, progress func(events.Event), beyond ...func(events.Event) bool,
) error {
	take := func(event events.Event) bool {
		for _, limit := range beyond {
			if limit(event) {
				return false
			}
		}
		progress(event)
		return true
	}
	return d.fill(ctx, func(conn *nats.Conn) (*stream.Log, error) {
		return stream.Replay(ctx, conn, name, export, take)
	})
}

// Compose fills an empty directory with the events that write appends.
func (d Dir) Compose(ctx context.Context, fabric events.Fabric, write func(*stream.Log) error) error {
	return d.fill(ctx, func(conn *nats.Conn) (*stream.Log, error) {
		log, err := stream.Create(ctx, conn, fabric)
		if err != nil {
			return nil, err
		}
		return log, write(log)
	})
}

// fill makes a log apart, and moves it in when it is whole. After a failure the directory is still empty.
func (d Dir) fill(ctx context.Context, write func(*nats.Conn) (*stream.Log, error)) (err error) {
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
	var head stream.Head
	written := make(chan struct{})
	failure := server.closeOnFailure(written)
	log, err := write(server.Conn)
	if err == nil {
		head, err = headOf(ctx, log)
	}
	close(written)
	err = errors.Join(<-failure, err)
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

// closeOnFailure closes the connection if the server fails before the work is done, or a writer would wait for ever.
func (s *Server) closeOnFailure(done <-chan struct{}) <-chan error {
	failure := make(chan error, 1)
	go func() {
		defer close(failure)
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Second):
			}
			if err := s.Failure(); err != nil {
				failure <- fmt.Errorf("the log cannot be written, perhaps for lack of room: %w", err)
				s.Conn.Close()
				return
			}
		}
	}()
	return failure
}

func headOf(ctx context.Context, log *stream.Log) (head stream.Head, err error) {
	last, err := log.Last(ctx)
	if err != nil || last == 0 {
		return head, err
	}
	for event, failure := range log.History(ctx, last-1) {
		head, err = stream.Head{Seq: event.Seq, Sum: event.Sum}, failure
	}
	return head, err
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
