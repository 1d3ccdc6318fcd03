package cli

import (
	"fmt"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
)

type simPlace struct {
	Place string `arg:"" help:"NODE:PORT for one cable, or NODE for all that it has. A NODE is a name, GUID or LID."`
	Wait  bool   `help:"Return once the fabric has converged."`
}

type (
	simCut     struct{ simPlace }
	simRestore struct{ simPlace }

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
	simHang struct {
		Node string `arg:"" help:"Its name, GUID or LID."`
	}
	simMend simHang
	simSwap struct {
		Node string      `arg:"" help:"Its name, GUID or LID."`
		GUID events.GUID `arg:"" name:"guid" help:"The node GUID of the new device."`
		Wait bool        `help:"Return once the fabric has converged."`
	}
	simSlow struct {
		Node  string        `arg:"" help:"Its name, GUID or LID."`
		Delay time.Duration `arg:"" optional:"" default:"250ms" help:"How long each answer takes, up to 1m."`
	}
	simStorm struct {
		Place string            `arg:"" help:"The NODE:PORT that complains."`
		Trap  events.TrapNumber `default:"128" help:"The trap's number."`
		Rate  int               `default:"10000" help:"Traps a second, up to 100,000."`
		For   time.Duration     `default:"5s" help:"How long, up to 10m."`
	}
)

func (s simCut) Run(c *call) error { return changeCables(c, api.SimCut, api.CutRequest(s.simPlace)) }
func (s simRestore) Run(c *call) error {
	return changeCables(c, api.SimRestore, api.CutRequest(s.simPlace))
}
func (s simErrors) Run(c *call) error { return degrade(c, api.SimErrors, api.ErrorsRequest(s)) }
func (s simNarrow) Run(c *call) error { return degrade(c, api.SimNarrow, api.NarrowRequest(s)) }
func (s simStorm) Run(c *call) error  { return degrade(c, api.SimStorm, api.StormRequest(s)) }
func (s simHang) Run(c *call) error   { return degrade(c, api.SimHang, api.SMARequest(s)) }
func (s simSlow) Run(c *call) error   { return degrade(c, api.SimSlow, api.SlowRequest(s)) }
func (s simSwap) Run(c *call) error   { return degrade(c, api.SimSwap, api.SwapRequest(s)) }
func (s simMend) Run(c *call) error   { return degrade(c, api.SimMend, api.SMARequest(s)) }

func (s simFlap) Run(c *call) error {
	return changeCables(c, api.SimFlap, api.FlapRequest{CutRequest: api.CutRequest(s.simPlace), Times: s.Times})
}

func changeCables[Request any](c *call, method api.Method[Request, api.CutResult], request Request) error {
	r, err := method.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	err = c.print(cutReport(r))
	if err != nil || r.Status == nil {
		return err
	}
	return api.RequireConverged(*r.Status)
}

type cutReport api.CutResult

func (r cutReport) rows() []row {
	verb := "restored"
	if r.Cut {
		verb = "cut"
	}
	rows := listed(verb, r.Cables)
	if len(rows) == 0 {
		rows = []row{{verb, "nothing: it was so already"}}
	}
	if r.Status != nil && r.Status.Converged {
		rows = append(rows, row{"converged", fmt.Sprintf("in %v, at event %d", seconds(r.Waited), r.Status.Seq)})
	}
	return rows
}

func degrade[Request any](c *call, method api.Method[Request, api.SimResult], request Request) error {
	r, err := method.Call(c.ctx, c.client, request)
	if err != nil {
		return err
	}
	return c.print(simReport(r))
}

type simReport api.SimResult

func (r simReport) rows() []row { return []row{{"done", r.Done}} }
