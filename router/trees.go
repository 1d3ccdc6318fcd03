package router

import (
	"log/slog"
	"maps"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

func (r *Router) trees() (*events.Trees, events.Seq) {
	mlids := r.newMLIDs()
	if len(mlids) == 0 || !r.state.Converged() {
		return nil, 0
	}
	return &events.Trees{Basis: r.state.Seq, MLIDs: mlids}, r.state.Seq
}

func (r *Router) newMLIDs() (mlids []events.GroupMLID) {
	groups, next := r.state.Multicast.Groups, events.FirstMLID
	for _, group := range groups {
		next = max(next, group.MLID+1)
	}
	for _, mgid := range slices.SortedFunc(maps.Keys(groups), events.MGID.Compare) {
		if groups[mgid].MLID == 0 {
			mlids, next = append(mlids, events.GroupMLID{MGID: mgid, MLID: next}), next+1
		}
	}
	return mlids
}

func tellTrees(logger *slog.Logger, seq events.Seq, decided *events.Trees) {}
