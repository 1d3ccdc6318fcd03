package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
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

// point returns the moment as that of a state, where "now" is the latest.
func (m moment) point() projector.When {
	if m.present {
		return projector.When{}
	}
	return m.When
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
	if p.Until.Before(p.Since.When) {
		return errors.New("--since is later than --until")
	}
	return nil
}

func (p periodFlags) period() api.Period { return api.Period{Since: p.Since.When, Until: p.Until.When} }

func asOf(a api.AsOf) string { return fmt.Sprintf("event %d, at %s", a.Seq, localTime(a.Time)) }
