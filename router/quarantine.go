package router

import (
	"log/slog"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

func (r *Router) quarantine(now time.Time) (*events.Quarantine, events.Seq) { return nil, 0 }
func tellQuarantine(logger *slog.Logger, seq events.Seq, s *projector.State, decided *events.Quarantine) {
}
