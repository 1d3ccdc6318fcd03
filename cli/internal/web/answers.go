package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// queries returns those that HTTP offers. The others are parts of commands, such as their previews.
func queries() []*api.Endpoint {
	return slices.DeleteFunc(slices.Clone(api.Endpoints), func(e *api.Endpoint) bool {
		_, ofAMoment := e.Request.FieldByName("At")
		return e.Kind != api.Query || !ofAMoment
	})
}

// quick are the queries whose work is bounded by one pass over the fabric.
var quick = []*api.Endpoint{
	api.Status.Endpoint, api.Faults.Endpoint, api.BriefFaults.Endpoint, api.Map.Endpoint, api.Panel.Endpoint,
	api.Search.Endpoint, api.Timeline.Endpoint, api.Path.Endpoint, api.Moment.Endpoint, api.Top.Endpoint,
	api.Switches.Endpoint, api.Hosts.Endpoint, api.Links.Endpoint, api.Steps.Endpoint,
}

const (
	keptFor   = 2 * time.Second // since some answers change by the clock
	keptBytes = 32 << 20
)

// answers asks the source. Consoles that follow the log all ask the same at the same time, so it keeps each answer
// for a moment, unless the log grows.
type answers struct {
	source Source
	turns  *turns
	head   *head

	mu    sync.Mutex
	kept  map[question]answer
	since time.Time
	size  int
}

type question struct {
	query   *api.Endpoint
	request string
	head    events.Seq
}

type answer struct {
	text    []byte
	notices []string
}

func (a *answers) handler(query *api.Endpoint) http.HandlerFunc {
	parameters := parametersOf(query.Request)
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
		defer cancel()
		var found answer
		request, err := parameters.read(r.URL.RawQuery)
		if err == nil {
			found, err = a.ask(ctx, question{query, string(request), a.head.current(ctx)})
		}
		respond(w, found, err)
	}
}

func (a *answers) ask(ctx context.Context, q question) (found answer, err error) {
	found, known := a.recall(q)
	if known {
		return found, nil
	}
	if q.head == 0 && q.query == api.Status.Endpoint { // others may be waiting for the log, and this one says why
		return a.call(ctx, q)
	}
	err = a.turns.take(ctx, !slices.Contains(quick, q.query), func() (err error) {
		if found, known = a.recall(q); !known {
			found, err = a.call(ctx, q)
		}
		return err
	})
	return found, err
}

func (a *answers) call(ctx context.Context, q question) (found answer, err error) {
	const mostNotices = 8
	ctx = api.WithNotices(ctx, func(line string) {
		if !api.IsProgress(line) && len(found.notices) < mostNotices {
			found.notices = append(found.notices, strconv.QuoteToASCII(line))
		}
	})
	text, err := a.source.Call(ctx, q.query, []byte(q.request))
	found.text = append(stream.Escape(text), '\n')
	if err == nil && q.head != 0 {
		a.keep(q, found)
	}
	return found, err
}

func (a *answers) recall(q question) (answer, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.since) > keptFor {
		a.kept = nil
	}
	found, known := a.kept[q]
	return found, known
}

func (a *answers) keep(q question, found answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.kept == nil || a.size > keptBytes {
		a.kept, a.since, a.size = map[question]answer{}, time.Now(), 0
	}
	a.kept[q], a.size = found, a.size+len(found.text)+len(q.request)
}

func respond(w http.ResponseWriter, found answer, err error) {
	switch {
	case err == nil:
		w.Header()["Fabricctl-Notice"] = found.notices
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(found.text) // it fails only if the reader has gone
	case errors.Is(err, errBusy):
		w.Header().Set("Retry-After", "1")
		refuse(w, http.StatusTooManyRequests, err.Error())
	case errors.Is(err, context.DeadlineExceeded):
		refuse(w, http.StatusServiceUnavailable, "there was no answer within "+queryTimeout.String())
	case errors.Is(err, errNoLog), errors.Is(err, stream.ErrOutage), errors.Is(err, context.Canceled):
		refuse(w, http.StatusServiceUnavailable, err.Error())
	case api.IsFault(err):
		refuse(w, http.StatusInternalServerError, err.Error())
	default:
		refuse(w, http.StatusBadRequest, err.Error())
	}
}
