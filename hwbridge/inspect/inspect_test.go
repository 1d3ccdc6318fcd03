package inspect_test

import (
	"errors"
	"testing"

	"github.com/fabricctl/fabricctl/hwbridge/inspect"
	"github.com/fabricctl/fabricctl/hwbridge/internal/fixture"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/takeover"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

func report(s *fixture.Site) *preflight.Report {
	s.Restart()
	s.Master = false
	s.MADs.Hooks.BeforeSet = func() error { return errors.New("an inspection sent a Set") }
	s.Discover()
	tk := takeover.New(takeover.Config{MADs: s.MADs, Subnet: s.Subnet, State: s.State, Logger: s.Logger, Now: s.Now})
	r, err := inspect.Run(inspect.Config{
		MADs: s.MADs, Subnet: s.Subnet, State: s.State, Takeover: tk, Publish: s.Log.Publish,
	})
	s.Must(err)
	return r
}

func TestOurOwnFabricHasNothingToReport(t *testing.T) {
	r := report(fixture.Running(t))
	if r.Hosts != 4 || r.Switches != 3 || len(r.Breaks)+len(r.Changes) > 0 {
		t.Fatalf("the report is %+v", r)
	}
}

func TestAnotherMKeyBreaksATakeover(t *testing.T) {
	s := fixture.Running(t)
	s.Devices.Port(s.ID("host00003", 1)).Tamper(func(info *mad.PortInfo) { info.MKey = 99 })
	r := report(s)
	if len(r.Breaks) != 1 || r.Breaks[0].Topic != preflight.MKey {
		t.Fatalf("the report is %+v", r)
	}
}
