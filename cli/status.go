package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
)

type statusCommand struct{ atFlag }

type statusReport api.StatusResult

func (s statusCommand) Run(c *call) error {
	r, err := c.client.Status(c.ctx, api.AtRequest{At: s.At.point()})
	if err != nil {
		return err
	}
	return c.print(statusReport(r))
}

func (r statusReport) rows() []row {
	fabric, state, engine := string(r.Fabric), "converged", string(r.Engine)
	if r.Source == events.FromSim {
		fabric += " (simulated)"
	}
	if r.Observing {
		state = "observing, and caught up"
	}
	if r.Faults.Critical > 0 {
		state += ", with " + counted(r.Faults.Critical, "critical fault", "critical faults")
	}
	if !r.Converged {
		state = "waiting for " + r.Waiting
	}
	if r.CutOff {
		state = projector.OwnPortDown
	}
	if !r.Running && r.LogTrouble == "" {
		state += ", when the server stopped"
	}
	if engine != "" {
		engine += ", on " + counted(r.VLs, "VL", "VLs")
	}
	last := row{"last event", fmt.Sprintf("%d, at %s", r.Seq, localTime(r.Time))}
	if r.Seq == 0 {
		last.value = "none yet"
	}
	if !r.InfiniBand() {
		rows := []row{{"fabric", fabric}, {"state", state}, {"trouble", r.LogTrouble}, last}
		return slices.Concat(faultRows(r.Faults), rows, ethernetRows(r.Ethernet))
	}
	return slices.Concat(faultRows(r.Faults), []row{
		{"fabric", fabric},
		{"state", state},
		{"trouble", r.LogTrouble},
		{"hosts", count(r.Hosts)},
		{"switches", count(r.Switches)},
		{"cables", count(r.Cables)},
		{"unknown", unknownText(r.Unknown)},
		{"engine", engine},
		{"", r.Why},
		{"QoS", r.QoS},
		{"QoS refused", r.QoSRefusal},
		last,
		{"last change", r.Change},
	}, listed("", r.Notes), r.observerRows(), r.duplicateRows(),
		listed("unresponsive", r.Unresponsive), listed("quarantined", r.Quarantined), ethernetRows(r.Ethernet))
}

func faultRows(summary faults.Summary) []row {
	var counts []string
	add := func(n int, one, many string) {
		if n > 0 {
			counts = append(counts, counted(n, one, many))
		}
	}
	add(summary.Critical, "critical", "critical")
	add(summary.Warning, "warning", "warnings")
	add(summary.Info, "for information", "for information")
	if len(counts) == 0 {
		counts = []string{"none"}
	}
	add(summary.Accepted, "accepted", "accepted")
	rows := append([]row{{"faults", strings.Join(counts, ", ")}}, listed("", summary.Worst)...)
	if more := summary.Alarms() - len(summary.Worst); more > 0 {
		rows = append(rows, row{"", fmt.Sprintf("and %s more: see `fabricctl faults`", count(more))})
	}
	return rows
}

func (r statusReport) observerRows() []row {
	if !r.Observing {
		return nil
	}
	master := "none answers"
	if r.Master != 0 {
		master = "at port " + r.Master.String()
	}
	rows := append([]row{{"master", master}}, listed("warnings", r.Warnings)...)
	return append(rows, row{"note", projector.AdaptiveRouting})
}

func unknownText(unknown *projector.UnknownStatus) string {
	if unknown == nil {
		return ""
	}
	return fmt.Sprintf("%s and %s more, out of the manager's sight since %s",
		counted(unknown.Hosts, "host", "hosts"), counted(unknown.Switches, "switch", "switches"),
		localTime(unknown.Since))
}

func (r statusReport) duplicateRows() []row {
	var told []string
	for _, duplicate := range r.Duplicates {
		told = append(told, duplicate.String())
	}
	return listed("duplicate GUID", told)
}
