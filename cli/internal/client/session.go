package client

import (
	"context"
	"sync"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events/stream"
)

// A Session keeps a client's log open for many calls, through stops and starts of its server. It is safe for
// concurrent use.
type Session struct {
	Client *Client
	Life   context.Context // of the opening, which one caller's leaving must not undo

	mu     sync.RWMutex // read-held while the source is in use
	source *Source
	head   stream.Head // the directory's, when the source was opened

	building sync.Mutex
	service  *api.Service // that answers here, once no manager has
	stop     func()       // its following of the log
}

// use runs a function on a source that is up to date.
func (s *Session) use(work func(*Source) error) error {
	s.mu.RLock()
	for s.outdated() {
		s.mu.RUnlock()
		if err := s.reopen(); err != nil {
			return err
		}
		s.mu.RLock()
	}
	defer s.mu.RUnlock()
	return work(s.source)
}

// outdated says whether the server has gone, or one has come since the files were opened. That may have gone again.
func (s *Session) outdated() bool {
	if s.source == nil {
		return true
	}
	if s.source.Running {
		return s.source.Conn.IsClosed()
	}
	_, stopped := s.Client.Data.URL()
	head, _ := s.Client.Data.Head() // opening the log reports a failure
	return stopped == nil || head.Seq != s.head.Seq
}

func (s *Session) reopen() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.outdated() {
		return nil
	}
	s.drop()
	s.head, _ = s.Client.Data.Head()
	s.source, err = s.Client.Read(s.Life)
	return err
}

// Call answers a query.
func (s *Session) Call(ctx context.Context, endpoint *api.Endpoint, request []byte) (result []byte, err error) {
	err = s.use(func(source *Source) error {
		if source.Running {
			result, err = source.manager().Call(ctx, endpoint, request)
			if !unanswerable(err) {
				return err
			}
		}
		service, err := s.ownService()
		if err == nil {
			result, err = service.Call(ctx, endpoint, request)
		}
		return err
	})
	return result, err
}

func (s *Session) ownService() (*api.Service, error) {
	s.building.Lock()
	defer s.building.Unlock()
	if s.service != nil {
		return s.service, nil
	}
	s.source.answerHere()
	ctx, cancel := context.WithCancel(s.Life)
	if err := s.source.local.build(ctx); err != nil {
		cancel()
		return nil, err
	}
	var following sync.WaitGroup
	projection := s.source.local.store
	if s.source.Running {
		following.Go(func() { _ = projection.Run(ctx) }) // queries report what cannot be read
	}
	s.stop = func() {
		cancel()
		following.Wait()
	}
	s.service = &api.Service{Log: s.source.Log, Projection: projection, Incomplete: s.source.incomplete}
	return s.service, nil
}

// Read lends the log to a function.
func (s *Session) Read(_ context.Context, read func(*stream.Log) error) error {
	return s.use(func(source *Source) error { return read(source.Log) })
}

// Yield says whether a running server does the work. That one yields to its repairs itself.
func (s *Session) Yield(context.Context) (managed bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.source != nil && s.source.Running
}

// Close waits for the calls under way.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop()
}

func (s *Session) drop() {
	if s.service != nil {
		s.stop()
	}
	if s.source != nil {
		s.source.Close()
	}
	s.source, s.service = nil, nil
}
