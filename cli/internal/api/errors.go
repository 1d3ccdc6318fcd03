package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/store"
)

// Unread returns the error of a question about a moment at which nothing was known. It says when the log begins.
func Unread(ctx context.Context, log *stream.Log) error {
	const unread = "the fabric had not been read by then"
	for first, err := range log.History(ctx, 0) {
		if err != nil {
			return err
		}
		return fmt.Errorf("%s: the log begins at %s", unread, first.When().Local().Format(time.DateTime+" -07:00"))
	}
	return errors.New(unread + ": the log is empty")
}

var errNoManager = errors.New("this needs a running manager")

type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// Fault marks an error as one of the fabric or the log, and not of the request. Nil stays nil.
func Fault(err error) error {
	if err == nil {
		return nil
	}
	return fault{err}
}

// IsFault says whether an error was marked by Fault, or is of the log's damage or a missing archive.
func IsFault(err error) bool {
	archived := errors.As(err, new(*stream.ArchiveError)) || errors.As(err, new(store.Gap))
	return errors.As(err, new(fault)) || IsDamage(err) || archived
}

// IsDamage says whether an error tells of a changed or missing event.
func IsDamage(err error) bool { return errors.As(err, new(*events.Damage)) }

// RequireConverged returns a fault that says what the fabric waits for, if it has not converged.
func RequireConverged(status projector.Status) error {
	if !status.Converged {
		return Fault(errors.New("the fabric has not converged: it waits for " + status.Waiting))
	}
	return nil
}
