package cli

import (
	"time"

	"github.com/fabricctl/fabricctl/projector/history"
)

type historyCommand struct {
	Place string `arg:"" predictor:"node" help:"NODE, or NODE:PORT for one cable. It need not be in the fabric now."`
	periodFlags
	Last uint `placeholder:"N" help:"Only the latest N."`
}

func (h historyCommand) Run(c *call) error {
	return c.reading(func(s *source) error {
		known, err := s.known()
		if err != nil {
			return err
		}
		places, err := known.PortIDs(h.Place)
		if err != nil {
			return err
		}
		filter := history.Filter{Since: h.Since.When, Until: h.Until.When, Place: h.Place, All: true, Last: int(h.Last)}
		incidents, err := history.Search(s, s.incidents, filter, nil)
		if err != nil {
			return err
		}
		incidents = history.OnInfiniBand(incidents)
		for n, incident := range incidents {
			incidents[n] = incident.At(places).In(time.Local)
		}
		return c.show(historyList(incidents))
	})
}

type historyList []history.Incident

func (list historyList) write(s *sheet) {
	if len(list) == 0 {
		s.line("Nothing happened there.")
		return
	}
	s.line("INCIDENT", "TIME", "WHAT")
	for _, i := range list {
		s.line(number(i.ID), began(i), i.Summary)
	}
}
