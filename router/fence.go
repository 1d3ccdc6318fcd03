package router

import (
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/router/internal/waves"
)

// fences says whether a plan must first shut out what comes from behind silent ports. A switch there still forwards its
// hosts' packets, on levels that no proof sees and that nobody can change.
func (j *job) fences(d *draft, schedule waves.Schedule) bool {
	if j.Silent == nil {
		return false
	}
	before, after := j.state.SLs, j.state.SLs
	if d.relevelling != nil {
		after = d.relevelling.rows
	}
	changesTraffic := len(schedule.Waves) > 0 || j.activate || !slices.Equal(before, after)
	return changesTraffic && (beyondLevel0(before) || beyondLevel0(after))
}

func beyondLevel0(levels events.SLs) bool {
	return slices.ContainsFunc(levels, func(row events.SLRow) bool { return strings.Trim(row.Digits, "0f") != "" })
}
