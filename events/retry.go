package events

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	answerPatience = 2 * time.Second  // for one request; a server that died never answers
	outagePatience = 30 * time.Second // for a call that is expected to end; several elections fit in it
	shortestPause  = 5 * time.Millisecond
	longestPause   = 250 * time.Millisecond
)

// Refusals that nats.go has no name for.
const (
	tooManyConsumers jetstream.ErrorCode = 10026
	messageTooLarge  jetstream.ErrorCode = 10054
	stillInFlight    jetstream.ErrorCode = 10164 // an earlier append has not yet reached a majority
	batchesDisabled  jetstream.ErrorCode = 10174
)

func refusedWith(err error, code jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == code
}

// lasting tells an answer from an outage, which trying again may outlive.
func lasting(err error) bool {
	for _, final := range []error{ErrFenced, jetstream.ErrMsgNotFound, nats.ErrConnectionClosed, nats.ErrMaxPayload, nats.ErrPermissionViolation} {
		if errors.Is(err, final) {
			return true
		}
	}
	return Unreadable(err) || refusedWith(err, messageTooLarge) || refusedWith(err, batchesDisabled)
}

// persist repeats an attempt through an outage, until ctx ends. Each has more time, in case the server is only slow.
func (l *Log) persist(ctx context.Context, attempt func(patience time.Duration) error) error {
	for pause, patience := shortestPause, answerPatience; ; pause = min(2*pause, longestPause) {
		err := attempt(patience)
		if err == nil || lasting(err) {
			return err
		}
		if l.js.Conn().IsClosed() {
			return nats.ErrConnectionClosed
		}
		if errors.Is(err, context.DeadlineExceeded) {
			patience = min(patience+answerPatience/2, outagePatience)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		}
	}
}

// ErrOutage means that a call gave up on a log that could not be reached for half a minute.
var ErrOutage = errors.New("the log's server does not answer")

// ask persists with a request, but not for ever.
func (l *Log) ask(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, outagePatience, ErrOutage)
	defer cancel()
	return l.persist(ctx, func(patience time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return l.explain(request(ctx), "$JS.API.")
	})
}

// explain turns silence into the refusal behind it: the server tells the connection, not the caller, that
// a subject is not allowed.
func (l *Log) explain(err error, subject string) error {
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if last := l.js.Conn().LastError(); errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), subject) {
		return last
	}
	return err
}

// Steadfast is a nats.Option for a connection that outlives its servers: it soon notices one that has died, and
// never stops looking for another.
func Steadfast(o *nats.Options) error {
	o.MaxReconnect, o.ReconnectWait, o.IgnoreAuthErrorAbort = -1, longestPause, true
	o.PingInterval, o.MaxPingsOut = time.Second, 3
	return nil
}
