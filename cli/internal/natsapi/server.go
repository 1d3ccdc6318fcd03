package natsapi

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
)

var (
	errStopping   = errors.New("the server is stopping")
	errCallerGone = errors.New("the call was ended, since nothing more was heard from its caller")
)

// inboxes are where an answer may go: to a client, to one in another account, or to another manager.
var inboxes = []string{nats.InboxPrefix, "_R_.", embedded.ManagerInbox + "."}

// A Server answers a fabric's calls, each in a goroutine of its own.
type Server struct {
	conn          *nats.Conn
	fabric        events.Fabric
	callerTimeout time.Duration

	ctx   context.Context
	stop  context.CancelCauseFunc
	busy  sync.RWMutex // read-held by each call
	calls sync.Map     // the timer that ends a call, by the call's name
	heard []*nats.Subscription
}

// NewServer returns a server that offers nothing yet.
func NewServer(conn *nats.Conn, fabric events.Fabric) *Server {
	ctx, stop := context.WithCancelCause(context.Background())
	return &Server{conn: conn, fabric: fabric, callerTimeout: callerTimeout, ctx: ctx, stop: stop}
}

// Offer takes calls for a service until withdraw. Calls under way go on after that, as a handover must.
func (s *Server) Offer(service api.Caller) (withdraw func(), err error) {
	if err := s.hearCallers(); err != nil {
		return nil, err
	}
	config := micro.Config{Name: "fabricctl", Version: version, QueueGroupDisabled: true}
	config.Metadata = map[string]string{"fabric": string(s.fabric)}
	offer, err := micro.AddService(s.conn, config)
	if err != nil {
		return nil, err
	}
	withdraw = func() { _ = offer.Stop() } // it fails only when the connection has closed
	for _, endpoint := range append(slices.Clip(api.Endpoints), api.Checkpoint.Endpoint) {
		handle := micro.HandlerFunc(func(request micro.Request) { s.begin(service, endpoint, request) })
		name := strings.ReplaceAll(endpoint.Name, ".", "_")
		err = errors.Join(err, offer.AddEndpoint(name, handle, micro.WithEndpointSubject(subject(s.fabric, endpoint))))
	}
	err = errors.Join(err, s.conn.Flush())
	if err != nil {
		withdraw()
		return nil, err
	}
	return withdraw, nil
}

// hearCallers lets a heartbeat put a call's end off, and a cancellation bring it forward.
func (s *Server) hearCallers() error {
	if s.heard != nil {
		return nil
	}
	timeouts := map[string]time.Duration{heartbeatSubject(s.fabric): s.callerTimeout, cancelSubject(s.fabric): 0}
	var heard []*nats.Subscription
	for subject, timeout := range timeouts {
		subscription, err := s.conn.Subscribe(subject, func(message *nats.Msg) {
			if timer, found := s.calls.Load(string(message.Data)); found {
				timer.(*time.Timer).Reset(timeout)
			}
		})
		if err != nil {
			return err
		}
		heard = append(heard, subscription)
	}
	s.heard = heard
	return nil
}

// Close ends the calls under way, and waits for them.
func (s *Server) Close() {
	for _, subscription := range s.heard {
		_ = subscription.Unsubscribe() // it fails only when the connection has closed
	}
	s.stop(errStopping)
	s.busy.Lock()
	defer s.busy.Unlock()
}

// begin returns at once, since micro hands an endpoint one request at a time.
func (s *Server) begin(service api.Caller, endpoint *api.Endpoint, request micro.Request) {
	to := reply{s.conn, request.Reply()}
	if !slices.ContainsFunc(inboxes, func(prefix string) bool { return strings.HasPrefix(to.inbox, prefix) }) {
		return // the answer goes out with the server's rights, so it must not go into the log
	}
	ctx, end := s.track(request.Headers().Get(callHeader), to)
	go func() {
		s.busy.RLock()
		defer s.busy.RUnlock()
		defer end()
		if ctx.Err() != nil {
			to.finish(nil, context.Cause(ctx))
			return
		}
		result, err := service.Call(ctx, endpoint, request.Data())
		if errors.Is(err, context.Canceled) && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		to.finish(result, err)
	}()
}

// track returns the context of a call. A caller that names its call sends and expects heartbeats. Nothing tells when
// any other has gone, so its call gets a deadline.
func (s *Server) track(id string, to reply) (_ context.Context, end func()) {
	if id == "" {
		return context.WithTimeout(s.ctx, time.Minute)
	}
	ctx, cancel := context.WithCancelCause(s.ctx)
	timer := time.AfterFunc(s.callerTimeout, func() { cancel(errCallerGone) })
	s.calls.Store(id, timer)
	stopHeartbeats := every(heartbeatInterval, func() { to.notify("") })
	return api.WithNotices(ctx, to.notify), func() {
		stopHeartbeats()
		s.calls.Delete(id)
		timer.Stop()
		cancel(nil)
	}
}

// A reply goes on the connection, since a micro.Request may not be used once its handler has returned. Failures to
// send are left to the caller, who sees the answer stop.
type reply struct {
	conn  *nats.Conn
	inbox string
}

func (r reply) send(header nats.Header, data []byte) error {
	return r.conn.PublishMsg(&nats.Msg{Subject: r.inbox, Header: header, Data: data})
}

func (r reply) notify(line string) { _ = r.send(nats.Header{noticeHeader: {"true"}}, []byte(line)) }

func (r reply) finish(text []byte, failure error) {
	header := nats.Header{}
	if failure != nil {
		text, header = []byte(failure.Error()), errorHeader(failure)
	}
	size := int(r.conn.MaxPayload() / 2) // the headers count too
	for piece := range slices.Chunk(text, max(size, 1)) {
		if r.send(header, piece) != nil {
			return
		}
		if len(piece) == size { // the log shares this connection, and an append must not queue behind the whole answer
			_ = r.conn.Flush()
		}
	}
	header.Set(versionHeader, version)
	_ = r.send(header, nil)
}
