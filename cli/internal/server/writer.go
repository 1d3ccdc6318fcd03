package server

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
)

var errNotMaster = errors.New("the server is stopping, or is no longer master")

// A writer appends settings and operators' requests, during one term as master.
type writer struct {
	log  *stream.Log
	disk *embedded.Disk
	term context.Context

	requests sync.RWMutex // read-held by each request under way

	mu    sync.Mutex
	chain *stream.Writer
}

// request appends for an operator, whose call may last longer than the term.
func (w *writer) request(ctx context.Context, body events.Body) (events.Seq, error) {
	w.requests.RLock()
	defer w.requests.RUnlock()
	if w.term.Err() != nil {
		return 0, errNotMaster
	}
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	seq, err := w.append(w.term, body)
	if errors.Is(err, context.Canceled) {
		return 0, errNotMaster
	}
	return seq, err
}

// wait returns once no request is being appended. After the term, none begins.
func (w *writer) wait() {
	w.requests.Lock()
	defer w.requests.Unlock()
}

// configure records a configuration, unless it is nil.
func (w *writer) configure(ctx context.Context, config *events.Config) (events.Seq, error) {
	if config == nil {
		return 0, nil
	}
	return w.append(ctx, config)
}

// append tries a second time if a late append of the former master's has fenced it off.
func (w *writer) append(ctx context.Context, body events.Body) (seq events.Seq, err error) {
	if err := w.disk.MakeRoom(0); err != nil { // else it would take effect long after its operator gave up
		return 0, fmt.Errorf("%w, so nothing is recorded", err)
	}
	at := time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	for range 2 {
		if w.chain == nil {
			w.chain, err = w.log.Writer(ctx, events.ByServer)
			if err != nil {
				return 0, err
			}
		}
		seq, err = w.chain.Append(ctx, at, 0, body)
		if err != nil {
			w.chain = nil
		}
		if !errors.Is(err, stream.ErrFenced) {
			break
		}
	}
	return seq, err
}
