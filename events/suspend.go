package events

import (
	"errors"
	"fmt"
)

var errUpgrade = errors.New("upgrade")

// Unreadable says whether reading ended at an event that is damaged, or of a newer schema. No retry gets past one.
func Unreadable(err error) bool { return errors.Is(err, errUpgrade) || errors.As(err, new(*Damage)) }

type suspension struct{}

// Suspend is for a manager that cannot read on, and must decide nothing from the part that it has. From then on
// Append fails and Stalled says why.
func (l *Log) Suspend(cause error) { l.stalls.LoadOrStore(suspension{}, cause) }

// Suspended returns the cause that Suspend was given, or nil.
func (l *Log) Suspended() error {
	if cause, found := l.stalls.Load(suspension{}); found {
		const effect = "the log cannot be read on, so hosts get their paths but repairs have stopped"
		return fmt.Errorf("%s: %w", effect, cause.(error))
	}
	return nil
}
