package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
)

type (
	simErrors struct {
		Place string `arg:"" help:"NODE:PORT, or NODE for all its cabled ports."`
		Count uint16 `arg:"" optional:"" default:"100" help:"How many."`
	}
	simNarrow struct {
		Place string       `arg:"" help:"NODE:PORT for one cable, or NODE for all that it has."`
		Width events.Width `arg:"" optional:"" default:"1" help:"Its lanes: 1, 2, 4, 8 or 12. 0 gives it its own again."`
	}
	simFlap struct {
		simPlace
		Times uint8 `arg:"" optional:"" default:"12" help:"How often."`
	}
	simStorm struct {
		Place string            `arg:"" help:"The NODE:PORT that complains."`
		Trap  events.TrapNumber `default:"128" help:"The trap's number."`
		Rate  int               `default:"10000" help:"Traps a second, up to 100,000."`
		For   time.Duration     `default:"5s" help:"How long, up to 10m."`
	}
)

// An ailment is one of these, for the built-in fabric.
type ailment struct {
	Errors *simErrors `json:"errors,omitempty"`
	Narrow *simNarrow `json:"narrow,omitempty"`
	Storm  *simStorm  `json:"storm,omitempty"`
}

type ailmentReport struct {
	Done string `json:"done"`
}

func (r ailmentReport) rows() []row { return []row{{"done", r.Done}} }

var ailmentRequest = control.Call[ailment, ailmentReport]{Subject: embedded.CommandSubject, Name: "ailment"}

func (s simErrors) Run(c *call) error { return c.afflict(ailment{Errors: &s}) }
func (s simNarrow) Run(c *call) error { return c.afflict(ailment{Narrow: &s}) }
func (s simStorm) Run(c *call) error  { return c.afflict(ailment{Storm: &s}) }

func (c *call) afflict(request ailment) error {
	_, err := command(c, ailmentRequest, request)
	return err
}

// Run waits for each change but the last, so that the manager sees them all.
func (s simFlap) Run(c *call) error {
	server, err := c.connect(embedded.Operator)
	if err != nil {
		return err
	}
	defer server.close()
	for turn := range 2*max(1, int(s.Times)) - 1 {
		if _, err := cutRequest.Ask(c.ctx, server.conn, server.Log.Fabric(), cut{s.Place, turn%2 == 0, true}); err != nil {
			return err
		}
	}
	return c.changeSim(cut{s.Place, false, s.Wait})
}

var errNotSim = errors.New("this server manages a real fabric, which `sim` cannot change")

func (m *manager) afflict(ctx context.Context, request ailment) (r ailmentReport, err error) {
	switch {
	case m.sim == nil:
		err = errNotSim
	case request.Errors != nil:
		r.Done, err = m.addErrors(*request.Errors)
	case request.Narrow != nil:
		r.Done, err = m.narrow(*request.Narrow)
	case request.Storm != nil:
		r.Done, err = m.storm(ctx, *request.Storm)
	}
	return r, err
}

func (m *manager) addErrors(asked simErrors) (string, error) {
	ends, err := m.sim.Ports(asked.Place)
	for _, end := range ends {
		m.sim.Port(end).AddErrors(events.SymbolErrors, asked.Count)
	}
	return fmt.Sprintf("%s at %s", counted(int(asked.Count), "symbol error", "symbol errors"), counted(len(ends), "port", "ports")), err
}

func (m *manager) narrow(asked simNarrow) (string, error) {
	if !slices.Contains([]events.Width{0, 1, 2, 4, 8, 12}, asked.Width) {
		return "", errors.New("a link has 1, 2, 4, 8 or 12 lanes")
	}
	cables, err := m.sim.Cables(asked.Place)
	for _, cable := range cables {
		m.sim.Retrain(cable, asked.Width)
	}
	return counted(len(cables), "link", "links") + " started again", err
}

func (m *manager) storm(ctx context.Context, asked simStorm) (string, error) {
	const fastest, longest = 100_000, 10 * time.Minute
	if asked.Rate < 1 || asked.Rate > fastest || asked.For <= 0 || asked.For > longest {
		return "", fmt.Errorf("--rate takes 1 to %s, and --for up to %v", count(fastest), longest)
	}
	ends, err := m.sim.Ports(asked.Place)
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithTimeout(ctx, asked.For)
	defer stop()
	return counted(m.sim.Port(ends[0]).Storm(ctx, asked.Trap, asked.Rate), "trap", "traps") + " sent", nil
}
