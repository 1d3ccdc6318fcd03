package router

import (
	"log/slog"

	"github.com/fabricctl/fabricctl/events"
)

func (r *Router) trees() (*events.Trees, events.Seq) {
	mlids := newMLIDs(r.state)
	if len(mlids) == 0 || r.state.Observed == 0 {
		return nil, 0
	}
	return &events.Trees{Basis: r.state.Seq, MLIDs: mlids}, r.state.Seq
}

func tellTrees(logger *slog.Logger, seq events.Seq, decided *events.Trees) {}
