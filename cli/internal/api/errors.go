package api

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// ErrUnread is the error of a question about a moment at which nothing was known.
var ErrUnread = errors.New("the fabric had not been read by then: `fabricctl events` shows where the log begins")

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

// IsFault says whether an error was marked by Fault, or is damage to the log.
func IsFault(err error) bool { return errors.As(err, new(fault)) || IsDamage(err) }

// IsDamage says whether an error tells of a changed or missing event.
func IsDamage(err error) bool { return errors.As(err, new(*events.Damage)) }

// RequireConverged returns a fault that says what the fabric waits for, if it has not converged.
func RequireConverged(status projector.Status) error {
	if !status.Converged {
		return Fault(errors.New("the fabric has not converged: it waits for " + status.Waiting))
	}
	return nil
}
