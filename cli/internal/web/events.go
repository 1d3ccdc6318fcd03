package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
)

const (
	pollInterval = 250 * time.Millisecond
	heartbeat    = 5 * time.Second
)

var errNoLog = errors.New("the log does not answer")

// head knows the log's last event. Streams ask it, so that none holds a consumer on the log.
type head struct {
	source Source

	mu    sync.Mutex
	seq   events.Seq
	asked time.Time
}

// current returns 0 if the log is empty or does not answer.
func (h *head) current(ctx context.Context) (seq events.Seq) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = h.source.Read(ctx, func(log *stream.Log) (err error) {
		seq, err = log.Last(ctx)
		return err
	})
	return seq
}

// recent is current, but asks the log once for all streams. It never falls.
func (h *head) recent(ctx context.Context) events.Seq {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.asked) > pollInterval/2 {
		h.seq, h.asked = cmp.Or(h.current(ctx), h.seq), time.Now()
	}
	return h.seq
}

// eventsRequest has the parameters of the stream.
type eventsRequest struct {
	After *events.Seq    `json:"after,omitzero"` // the default is the last event; Last-Event-ID goes before it
	At    projector.When `json:"at,omitzero"`    // the stream ends there
	Brief bool           `json:"brief,omitzero"` // only how far the log has come
}

// endsAt says whether no event after one is wanted, though the log may have none to show that.
func (r eventsRequest) endsAt(after, last events.Seq) bool {
	passed := !r.At.Time.IsZero() && time.Since(r.At.Time) > heartbeat // events of that time have been stored
	return r.At.Seq != 0 && after >= r.At.Seq || passed && after == last
}

// A follower sends the log as server-sent events, each with its sequence as its ID.
type follower struct {
	source  Source
	turns   *turns
	head    *head
	streams atomic.Int32
}

func (f *follower) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer f.streams.Add(-1)
	request, err := f.read(r)
	if f.streams.Add(1) > mostStreams {
		err = errBusy
	}
	if err != nil {
		respond(w, answer{}, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	ctx, control := r.Context(), http.NewResponseController(w)
	var sent time.Time
	for after, ended := *request.After, false; !ended; {
		var text []byte
		last := f.head.recent(ctx)
		if request.Brief && (last != after || time.Since(sent) > heartbeat) {
			text, after = fmt.Appendf(nil, "id: %d\ndata: {\"seq\":%[1]d}\n\n", last), last
		} else if last > after {
			text, ended, err = f.page(ctx, &after, last, request.At)
		} else if time.Since(sent) > heartbeat {
			text = []byte(": nothing new\n\n")
		}
		if err != nil && sent.IsZero() && len(text) == 0 {
			respond(w, answer{}, err)
		} else if len(text) > 0 {
			sent = time.Now()
			_ = control.SetWriteDeadline(sent.Add(writeTimeout))
			_, _ = w.Write(text) // Flush reports a failure
			err = cmp.Or(err, control.Flush())
		}
		if err != nil || request.endsAt(after, last) || after >= last && !pause(ctx) {
			return // the reader resumes after the last ID that it has, and is then told of any error
		}
	}
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(pollInterval):
		return true
	case <-ctx.Done():
		return false
	}
}

func (f *follower) read(r *http.Request) (request eventsRequest, err error) {
	text, err := parametersOf(reflect.TypeOf(request)).read(r.URL.RawQuery)
	if err != nil {
		return request, err
	}
	if err := json.Unmarshal(text, &request); err != nil {
		return request, err
	}
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		seq, err := strconv.ParseUint(id, 10, 64)
		if err != nil {
			return request, fmt.Errorf("the Last-Event-ID %.40q is no sequence", id)
		}
		request.After = new(events.Seq(seq))
	}
	last := f.head.current(r.Context())
	request.After = cmp.Or(request.After, &last)
	switch {
	case request.Brief:
		return request, nil
	case last == 0:
		return request, errNoLog
	}
	return request, projector.When{Seq: *request.After}.Within(last)
}

// page reads some events in one turn, so that a slow reader holds none. It moves after past them.
func (f *follower) page(
	ctx context.Context, after *events.Seq, last events.Seq, until projector.When,
) (text []byte, ended bool, err error) {
	const largest = 1 << 20
	read := func(log *stream.Log) error {
		for event, err := range log.Between(ctx, *after, last) {
			if ended = err == nil && until.Excludes(event); ended || err != nil {
				return err
			}
			event.Time = event.Time.Local()
			line, err := json.Marshal(event)
			if err != nil {
				return err
			}
			text, *after = fmt.Appendf(text, "id: %d\ndata: %s\n\n", event.Seq, stream.Escape(line)), event.Seq
			if ended = event.Seq == until.Seq; ended || len(text) > largest {
				return nil
			}
		}
		return nil
	}
	before := *after
	err = f.turns.take(ctx, false, func() error { return f.source.Read(ctx, read) })
	if *after == before && !ended && err == nil { // the log ends inside an event that is stored in parts
		pause(ctx)
	}
	return text, ended, err
}
