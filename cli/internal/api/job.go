package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
)

// Job says in one sentence whether the fabric hurt some hosts in a period.
var Job = query("job", job)

// JobRequest has the job's hosts and when it ran, or the name of one on RoCE.
type JobRequest struct {
	At projector.When `json:"at,omitzero"`
	Focus
	Period
	Job events.Name `json:"job,omitzero"`
}

// JobResult is the answer of Job.
type JobResult struct {
	Period
	Verdict   string          `json:"verdict"`
	Hurt      bool            `json:"hurt"`
	Worst     *BriefIncident  `json:"worst,omitzero"`
	Incidents []BriefIncident `json:"incidents"`       // the oldest first
	Notes     []string        `json:"notes,omitempty"` // what the verdict does not cover

	RoCE *RoCEJob `json:"roce,omitzero"` // if it was given by its name
}

// A RoCEJob is a job's flows as they are, or as they last were.
type RoCEJob struct {
	AsOf
	Ended time.Time        `json:"ended,omitzero"`
	Hosts HostSet          `json:"hosts"`
	Flows []ethernet.Entry `json:"flows"` // the first few, and first those that are not as planned
	More  int              `json:"more"`
}

func roceJob(ctx context.Context, s *Service, name events.Name) (*RoCEJob, error) {
	const most = 50
	run, err := jobRun(ctx, s, name, projector.When{})
	if err != nil {
		return nil, err
	}
	found := &RoCEJob{Ended: run.Ended}
	err = s.Projection.Read(ctx, projector.When{Seq: run.Fullest}, func(state *projector.State) {
		found.AsOf, found.Flows = asOf(state), state.Ethernet.List(name, netip.Addr{})
		found.Hosts = hostSet(ethernet.HostsOf(state.Ethernet, name))
	})
	rank := map[bool]int{true: -1}
	slices.SortStableFunc(found.Flows, func(a, b ethernet.Entry) int { return rank[a.OffPlan()] - rank[b.OffPlan()] })
	found.Flows, found.More = found.Flows[:min(most, len(found.Flows))], max(0, len(found.Flows)-most)
	return found, err
}

func job(ctx context.Context, s *Service, r JobRequest) (result JobResult, err error) {
	if r.Job != "" {
		result.RoCE, err = roceJob(ctx, s, r.Job)
	} else if r.Hosts == "" {
		err = errors.New("give the job's hosts, such as gpu[001-064], or the name of a RoCE job")
	}
	if err != nil {
		return result, err
	}
	if r.Until.Before(r.Since) {
		return result, errors.New("the period ends before it begins")
	}
	result.Period = r.Period
	first, err := beginning(ctx, s)
	if err != nil {
		return result, err
	}
	if r.Until.Before(projector.When(first)) {
		return result, Unread(ctx, s.Log)
	}
	if !r.Since.Time.IsZero() && r.Since.Time.Before(first.Time) {
		result.Notes = append(result.Notes, "the log begins later than the period, and says nothing of the time before")
	}
	last, err := moment(ctx, s, AtRequest{})
	if err != nil {
		return result, err
	}
	unwatched := func(when projector.When) bool { return s.Manager == nil && when.Time.After(last.Time) }
	if unwatched(r.Since) || unwatched(r.Until) {
		result.Notes = append(result.Notes, "the log ends earlier than the period, and says nothing of the time after")
	}
	if s.Incomplete != "" {
		result.Notes = append(result.Notes, "the log is damaged: "+s.Incomplete)
	}
	noting := WithNotices(ctx, func(line string) {
		if !IsProgress(line) {
			result.Notes = append(result.Notes, line)
		}
	})
	found, err := incidents(noting, s, IncidentsRequest{At: r.At, Period: r.Period, Focus: r.Focus, Job: r.Job})
	if err != nil {
		return result, err
	}
	result.Incidents = inBrief(found)
	if len(found) == 0 {
		result.Verdict = "No incident cut off, moved or degraded a pair of these hosts in that period."
		if r.Job != "" {
			result.Verdict = "No incident cut off or moved a flow of this job."
		}
		if unwatched(r.Since) {
			result.Verdict = "The log cannot tell: it ends before the period begins."
		}
		return result, nil
	}
	worst := slices.MaxFunc(found, func(a, b history.Incident) int {
		return cmp.Or(slices.Compare(harmOf(a), harmOf(b)), cmp.Compare(a.ID, b.ID))
	})
	result.Worst, result.Verdict = &inBrief([]history.Incident{worst})[0], verdict(worst, len(found)-1)
	result.Hurt = worst.Lost+worst.Affected+worst.Interrupted+worst.Degraded > 0
	return result, nil
}

// harmOf returns counts of pairs, the worst kind first.
func harmOf(i history.Incident) []int {
	return []int{i.Lost, i.Affected + i.Interrupted, i.Degraded, i.Unknown, i.Moved}
}

func verdict(i history.Incident, others int) string {
	pairs := func(n int) string { return humanize.Comma(int64(n)) + english.PluralWord(n, " pair", " pairs") }
	var what string
	link := "when"
	switch {
	case i.Lost > 0 && !i.Healed.IsZero():
		what = fmt.Sprintf("This job was hit: %s had no path for %s", pairs(i.Lost), i.Lasted())
	case i.Lost > 0:
		what, link = "This job was hit: there has been no path for "+pairs(i.Lost), "since"
	case i.Affected+i.Interrupted > 0:
		what = fmt.Sprintf("This job was hit: %s had no path for %s", pairs(i.Affected+i.Interrupted), i.Repaired())
	case i.Degraded > 0:
		what = fmt.Sprintf("This job may have been slowed: %s used a degraded link", pairs(i.Degraded))
	case i.Unknown > 0:
		what = fmt.Sprintf("The log cannot tell: %s went out of the manager's sight", pairs(i.Unknown))
	default:
		what = "This job was not cut off, but some of its paths moved"
	}
	if others > 0 {
		return fmt.Sprintf("%s %s %s, and %s touched it too.", what, link, i.Summary,
			english.Plural(others, "other incident", "other incidents"))
	}
	return fmt.Sprintf("%s %s %s.", what, link, i.Summary)
}
