package cli

import (
	"errors"
	"fmt"

	"github.com/fabricctl/fabricctl/projector"
)

type simPlace struct {
	Place string `arg:"" help:"NODE:PORT for one cable, or NODE for all that it has. A NODE is a name, GUID or LID."`
	Wait  bool   `help:"Return once the fabric has converged."`
}

type (
	simCut     struct{ simPlace }
	simRestore struct{ simPlace }
)

func (s simCut) Run(c *call) error     { return c.changeSim(cut{s.Place, true, s.Wait}) }
func (s simRestore) Run(c *call) error { return c.changeSim(cut{s.Place, false, s.Wait}) }

type cutReport struct {
	Cut               bool     `json:"cut"`
	Cables            []string `json:"cables"` // that were not so already
	*projector.Status `json:"status,omitzero"`
	Took              seconds `json:"wait_s,omitzero"`
}

func (c *call) changeSim(request cut) error {
	r, err := command(c, cutRequest, request)
	if err != nil || r.Status == nil {
		return err
	}
	return requireConverged(*r.Status)
}

func requireConverged(status projector.Status) error {
	if !status.Converged {
		return fault{errors.New("the fabric has not converged: it waits for " + status.Waiting)}
	}
	return nil
}

func (r cutReport) rows() []row {
	verb := "restored"
	if r.Cut {
		verb = "cut"
	}
	rows := listed(verb, r.Cables)
	if len(rows) == 0 {
		rows = []row{{verb, "nothing: it was so already"}}
	}
	if r.Status != nil && r.Converged {
		rows = append(rows, row{"converged", fmt.Sprintf("in %v, at event %d", r.Took, r.Seq)})
	}
	return rows
}
