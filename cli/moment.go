package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

// A moment is a WHEN on the command line.
type moment struct {
	projector.When
	present bool // it is "now", which holds every event whatever their dates
}

func (m *moment) UnmarshalText(text []byte) (err error) {
	m.When, err = projector.ParseWhen(string(text), time.Now())
	m.present = strings.EqualFold(strings.TrimSpace(string(text)), "now")
	return err
}

type atFlag struct {
	At moment `placeholder:"WHEN" help:"A sequence number, a time such as 03:12, or an age such as 2h. The default is now."`
}

type periodFlags struct {
	Since moment `placeholder:"WHEN" help:"From this sequence number, time or age on."`
	Until moment `placeholder:"WHEN" help:"Up to this one."`
}

// Validate is called by Kong.
func (p periodFlags) Validate() error {
	if p.Until.Excludes(events.Event{Seq: p.Since.Seq, Header: events.Header{Time: p.Since.Time}}) {
		return errors.New("--since is later than --until")
	}
	return nil
}

// asOf says which moment a result is about.
type asOf struct {
	Seq  events.Seq `json:"seq"`
	Time time.Time  `json:"time"`
}

func asOfState(state *projector.State) asOf { return asOf{state.Seq, state.Time.Local()} }

func (a asOf) String() string { return fmt.Sprintf("event %d, at %s", a.Seq, localTime(a.Time)) }

// reading runs a command that changes nothing.
func (c *call) reading(run func(*source) error) error {
	source, err := c.read()
	if err != nil {
		return err
	}
	defer source.close()
	return run(source)
}

// stateAt is for a command that needs no more than one state.
func (c *call) stateAt(at moment) (state *projector.State, err error) {
	err = c.reading(func(s *source) error {
		state, err = s.fabricAt(at)
		return err
	})
	return state, err
}

var errUnread = errors.New("the fabric had not been read by then: `fabricctl events` shows where the log begins")

// fabricAt is state, but refuses a moment at which nothing was known.
func (s *source) fabricAt(at moment) (*projector.State, error) {
	if at.present {
		at = moment{}
	}
	state, err := s.state(at.When)
	if err == nil && state.LastObservation() == 0 {
		err = errUnread
	}
	return state, err
}
