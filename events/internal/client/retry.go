package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events/internal/wire"
)

const (
	requestTimeout = 2 * time.Second        // a server that died never answers
	OutageTimeout  = 30 * time.Second       // for a call that is expected to end; several elections fit in it
	firstBackoff   = 5 * time.Millisecond   // doubled at each try
	MaxBackoff     = 250 * time.Millisecond // between tries
)

// ErrOutage means that a call gave up after OutageTimeout.
var ErrOutage = errors.New("the log's server does not answer")

// JetStream's error codes that nats.go has no name for.
const (
	tooManyConsumers jetstream.ErrorCode = 10026
	messageTooLarge  jetstream.ErrorCode = 10054
	batchesDisabled  jetstream.ErrorCode = 10174
)

// HasCode says whether JetStream answered with one of some error codes.
func HasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

var permanentErrors = []error{
	jetstream.ErrMsgNotFound, nats.ErrConnectionClosed, nats.ErrMaxPayload, nats.ErrPermissionViolation,
}

// permanent says whether trying again would give the same error.
func permanent(err error) bool {
	listed := slices.ContainsFunc(permanentErrors, func(target error) bool { return errors.Is(err, target) })
	return listed || wire.Unreadable(err) || HasCode(err, messageTooLarge, batchesDisabled)
}

// Retry repeats an attempt until it succeeds, fails for good or returns a backoff.Permanent, or ctx ends.
// After an attempt that timed out the next gets longer, in case the server is only slow.
func (c Client) Retry(ctx context.Context, attempt func(timeout time.Duration) error) error {
	timeout := requestTimeout
	var transient error // of the latest attempt
	try := func() (none struct{}, err error) {
		err, transient = attempt(timeout), nil
		switch {
		case err == nil || errors.As(err, new(*backoff.PermanentError)):
			return none, err
		case permanent(err):
			return none, backoff.Permanent(err)
		case c.JS.Conn().IsClosed():
			return none, backoff.Permanent(nats.ErrConnectionClosed)
		case errors.Is(err, context.DeadlineExceeded):
			timeout = min(timeout+requestTimeout/2, OutageTimeout)
		}
		transient = err
		return none, err
	}
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstBackoff, Multiplier: 2, MaxInterval: MaxBackoff}
	_, err := backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if transient != nil { // ctx has ended, and err is its cause
		return fmt.Errorf("%w: %w", err, transient)
	}
	return err
}

// request retries a call of the JetStream API for up to OutageTimeout.
func (c Client) request(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, OutageTimeout, ErrOutage)
	defer cancel()
	return c.Retry(ctx, func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return c.ExplainTimeout(call(ctx), "$JS.API.")
	})
}

// ExplainTimeout replaces a timeout with the permission error that caused it, if one did: the server tells the
// connection, not the caller, that a subject is not allowed.
func (c Client) ExplainTimeout(err error, subject string) error {
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	last := c.JS.Conn().LastError()
	if errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), subject) {
		return last
	}
	return err
}
