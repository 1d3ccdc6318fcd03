package ethernet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// answerTimeout leaves room for a Hello, which may wait for the log.
const answerTimeout = 5 * time.Second

var (
	// ErrAway is wrapped by the errors that may pass without an operator.
	ErrAway = errors.New("the server is away")
	// ErrReplaced ends a bridge when a newer one has its name.
	ErrReplaced = errors.New("another bridge has taken over under this host's name")

	errUnknown = errors.New("the server does not have this host's connections")
)

// HostLink is a connection to NATS that does not reconnect, and a host's two subjects there.
type HostLink struct {
	Conn     *nats.Conn
	From, To string
}

// A session is one run of a bridge.
type session struct {
	id     uint64
	number uint64 // of its latest request
}

// A conversation is the requests and answers on one link.
type conversation struct {
	HostLink
	*session
	inbox    chan HostAnswer
	called   chan struct{} // the server wants a request
	written  bool          // the next request says so
	answered time.Time
	took     time.Duration // that answer
	ctx      context.Context
	end      context.CancelCauseFunc
}

func newConversation(ctx context.Context, link HostLink, s *session) *conversation {
	c := &conversation{HostLink: link, session: s, inbox: make(chan HostAnswer), called: make(chan struct{}, 1)}
	c.ctx, c.end = context.WithCancelCause(ctx)
	link.Conn.SetClosedHandler(func(*nats.Conn) { c.end(fmt.Errorf("%w: the connection was closed", ErrAway)) })
	return c
}

func (c *conversation) close() {
	c.end(nil)
	c.Conn.Close()
}

func (c *conversation) subscribe() error {
	_, err := c.Conn.Subscribe(c.To, c.receive)
	if err == nil {
		err = c.Conn.FlushTimeout(answerTimeout)
	}
	if refusal := c.Conn.LastError(); errors.Is(refusal, nats.ErrPermissionViolation) {
		return fmt.Errorf("this key may not speak for this host: give the host's own, or the --name that the key "+
			"was made for; other NATS servers need what `fabricctl access` prints now (%w)", refusal)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrAway, err)
	}
	return nil
}

func (c *conversation) receive(message *nats.Msg) {
	var answer HostAnswer
	if len(message.Data) == 0 { // from NATS, which has nobody to give the request to
		c.end(fmt.Errorf("%w: %w", ErrAway, nats.ErrNoResponders))
		return
	}
	if json.Unmarshal(message.Data, &answer) != nil || answer.Session != c.id {
		return
	}
	switch {
	case answer.Verdict == Replaced:
		c.end(ErrReplaced)
	case answer.Number == 0:
		signal(c.called)
	default:
		select {
		case c.inbox <- answer:
		case <-c.ctx.Done():
		}
	}
}

// request returns the answer to a request that the server has taken.
func (c *conversation) request(r HostRequest) (HostAnswer, error) {
	c.number++
	r.Session, r.Number, r.Written, c.written = c.id, c.number, c.written, false
	packed, err := r.MarshalBinary()
	if err != nil {
		return HostAnswer{}, err
	}
	sent := time.Now()
	if err := c.Conn.PublishRequest(c.From, c.To, packed); err != nil {
		return HostAnswer{}, fmt.Errorf("%w: %w", ErrAway, err)
	}
	answer, err := c.await()
	for part := 2; err == nil && part <= answer.Parts; part++ {
		var next HostAnswer
		next, err = c.await()
		if err == nil && next.Part != part {
			err = fmt.Errorf("%w: a part of its answer was lost", ErrAway)
		}
		answer.Flows = append(answer.Flows, next.Flows...)
	}
	c.answered, c.took = time.Now(), time.Since(sent)
	switch {
	case err != nil:
	case answer.Verdict == Unknown:
		err = errUnknown
	case answer.Verdict == Refused:
		err = errors.New(answer.Why)
	case answer.Verdict != Taken:
		err = fmt.Errorf("%w: %s", ErrAway, answer.Why)
	case answer.Part > 1 || len(answer.Ports) != len(r.Asks) || r.Hello != nil && len(answer.Addresses) == 0:
		err = fmt.Errorf("%w: its answer does not fit the request", ErrAway)
	}
	return answer, err
}

func (c *conversation) await() (HostAnswer, error) {
	for timeout := time.After(answerTimeout); ; {
		select {
		case answer := <-c.inbox:
			if answer.Number == c.number {
				return answer, nil
			}
		case <-timeout:
			return HostAnswer{}, fmt.Errorf("%w: it has not answered for %v", ErrAway, answerTimeout)
		case <-c.ctx.Done():
			return HostAnswer{}, context.Cause(c.ctx)
		}
	}
}
