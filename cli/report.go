package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
)

type reportCommand struct {
	incidentFlags
	Out string `short:"o" placeholder:"FILE" predictor:"file" help:"The file to write (default: incident-ID.html, or incidents.html)."`
}

type writtenReport struct {
	File      string `json:"file"`
	Incidents int    `json:"incidents"`
}

func (r reportCommand) Run(c *call) error {
	page, err := api.Report.Call(c.ctx, c.client, api.ReportRequest{IncidentsRequest: r.request(), Zone: localZone()})
	if err != nil {
		return err
	}
	written := writtenReport{cmp.Or(r.Out, "incidents.html"), len(page.Incidents)}
	if r.Out == "" && r.ID != 0 && len(page.Incidents) > 0 {
		written.File = fmt.Sprintf("incident-%d.html", page.Incidents[0])
	}
	if holdsEvents(written.File) {
		return fmt.Errorf("%s is an export or an archive of a log: give another file", written.File)
	}
	if err := files.WriteBytes(written.File, files.Public, []byte(page.HTML)); err != nil {
		return err
	}
	return c.print(written)
}

// holdsEvents guards against a slip in --out, since an archive is the only copy of its events.
func holdsEvents(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return stream.IsExport(file)
}

// localZone names this machine's zone for a server on another, which needs it for the days across a change of clocks.
func localZone() api.Zone {
	name := time.Local.String()
	if name == "Local" { // TZ is not set
		link, _ := os.Readlink("/etc/localtime")
		_, name, _ = strings.Cut(link, "zoneinfo/")
	}
	_, offset := time.Now().Zone()
	return api.Zone{Name: name, Offset: offset}
}

func (r writtenReport) rows() []row {
	return []row{{"wrote", r.File + ", about " + counted(r.Incidents, "incident", "incidents")}}
}
