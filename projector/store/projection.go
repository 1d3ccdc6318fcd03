package store

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

// Writing is put off, so that a repair has the disk to itself.
const (
	writeBehind = 250 * time.Millisecond
	maxPending  = 256 << 10 // bytes of events
)

// Projection follows a log, and answers for its present and its past. It is safe for concurrent use.
type Projection struct {
	log      *stream.Log
	store    *store
	saveHead func(stream.Head) error
	flaws    *reporter
	recent   recentStates

	mu        sync.Mutex
	state     *projector.State
	unindexed *unindexed // which folds the state
	pending   []events.Event
	size      int           // bytes in pending
	changed   chan struct{} // closed at the next event
	readErr   error         // why no more events will come

	indexer *indexer
}

// Open returns the projection in a folder, caught up with the log. One that cannot be read, or that does not
// fit the log, is built again. It tells saveHead how far the log has come, from time to time.
func Open(
	ctx context.Context, path string, log *stream.Log, saveHead func(stream.Head) error, logger *slog.Logger,
) (*Projection, error) {
	p := newProjection(log, saveHead, logger)
	if err := p.load(ctx, &folder{path: path, log: logger}); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		logger.Warn("the cache is built again from the log", "why", err)
		if err := p.beginAnew(path, logger, func(*store) error { return nil }); err != nil {
			return nil, err
		}
	}
	for {
		err := p.catchUp(ctx, logger)
		if err == nil {
			return p, nil
		}
		if failure := p.store.db.Close(); failure != nil {
			return nil, errors.Join(err, failure)
		}
		if err := skipArchive(ctx, p, err, logger); err != nil {
			return nil, err
		}
	}
}

func newProjection(log *stream.Log, saveHead func(stream.Head) error, logger *slog.Logger) *Projection {
	return &Projection{log: log, saveHead: saveHead, flaws: newReporter(logger), changed: make(chan struct{})}
}

func (p *Projection) load(ctx context.Context, folder *folder) (err error) {
	p.store, err = open(folder)
	if err != nil {
		return err
	}
	err = p.log.Holds(ctx, p.store.Head)
	if err == nil && gapCanClose(ctx, p) {
		err = errors.New("an archive that it lacks can be read again")
	}
	if err == nil {
		err = p.resume()
	}
	if err != nil {
		return errors.Join(err, p.store.db.Close())
	}
	return nil
}

// beginAnew empties the folder, and lets prepare put in what is not to come from the log.
func (p *Projection) beginAnew(path string, logger *slog.Logger, prepare func(*store) error) (err error) {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	p.store, err = open(&folder{path: path, log: logger})
	if err != nil {
		return err
	}
	err = prepare(p.store)
	if err == nil {
		err = p.resume()
	}
	if err != nil {
		return errors.Join(err, p.store.db.Close())
	}
	return nil
}

// resume folds the stored events again from where no incident was open. What that indexes twice is the same both times.
func (p *Projection) resume() error {
	from, err := p.store.seq(indexedKey)
	if err != nil {
		return err
	}
	p.state, err = p.store.checkpoint(from)
	if err != nil {
		return err
	}
	if err := p.state.Fold(p.store.events(p.state.Seq, from), projector.When{}); err != nil {
		return err
	}
	p.pending, p.size, p.unindexed = nil, 0, newUnindexed(p.state)
	p.indexer, err = newIndexer(p.store)
	if err != nil {
		return err
	}
	for event, err := range p.store.events(from, p.store.Head.Seq) {
		if err != nil {
			return err
		}
		p.unindexed.add(event)
		if err := p.indexIfOverdue(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Projection) catchUp(ctx context.Context, logger *slog.Logger) error {
	const every = 2 * time.Second
	logged := time.Now()
	for event, err := range p.log.History(ctx, p.state.Seq) {
		if err != nil {
			return err
		}
		if err := p.take(event); err != nil {
			return err
		}
		if time.Since(logged) > every {
			logger.Info("reading the log", "seq", event.Seq)
			logged = time.Now()
		}
	}
	return nil
}

// Run keeps up with the log until ctx ends.
func (p *Projection) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for event, err := range p.log.Follow(ctx, p.state.Seq) {
			if err == nil {
				err = p.take(event)
			}
			if stream.Unreadable(err) {
				p.endAt(err)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		for flushed := events.Seq(0); ; {
			if err := p.Await(ctx, func(state *projector.State) bool { return state.Seq > flushed }); err != nil {
				return err
			}
			time.Sleep(writeBehind)
			head, err := p.flush()
			flushed = head.Seq
			if err != nil {
				return err
			}
		}
	})
	group.Go(func() error { return p.keepIndex(ctx) })
	return group.Wait()
}

// endAt fails the queries that would otherwise wait for an event that cannot be read.
func (p *Projection) endAt(readErr error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.readErr = readErr
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *Projection) take(event events.Event) error {
	if err := p.apply(event); err != nil {
		return err
	}
	return p.indexIfOverdue()
}

func (p *Projection) apply(event events.Event) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flaws.consider(event)
	p.unindexed.add(event)
	event.Body = nil
	p.pending, p.size = append(p.pending, event), p.size+len(event.Data)
	close(p.changed)
	p.changed = make(chan struct{})
	// While catching up, this is what lets checkpoints fall along the way.
	if p.size > maxPending && (p.state.Converged() || p.size > overdue*maxPending) {
		return p.commit()
	}
	return nil
}

func (p *Projection) commit() error {
	if len(p.pending) == 0 {
		return nil
	}
	err := p.store.commit(p.pending, p.state)
	p.pending, p.size = nil, 0
	return err
}

func (p *Projection) flush() (stream.Head, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.commit(); err != nil {
		return stream.Head{}, err
	}
	return p.store.Head, p.saveHead(p.store.Head)
}

// Close writes what is pending. Run and all queries must have ended.
func (p *Projection) Close() error {
	p.recent.forget()
	_, err := p.flush()
	return errors.Join(err, p.writeIndex(false), p.store.folder.close(p.store.db))
}
