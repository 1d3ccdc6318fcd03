package e2e

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	requests "github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

const (
	scriptName = `<script>alert(1)</script><img src=x onerror=alert(2)>`
	escapeName = "leaf\x1bc\u009b31m\a"
)

func TestHostileNamesStayText(t *testing.T) {
	t.Parallel()
	topology := shapes.Tree2(4, 2, 4, 1)
	spine, leaf := must(topology.Find("spine0")), must(topology.Find("leaf1"))
	host, leafName := topology.Nodes[leaf.Ports[1].Peer.Node], fabric.Printable(escapeName)
	s := &site{TB: t, folder: t.TempDir()}
	names := map[*fabric.Node]string{spine: scriptName, leaf: escapeName}
	s.check(os.WriteFile(s.path("cabling.topo"), renamed(topology, names), 0o600))
	s.serve(exec.Command("fabricctl", s.serveArgs("--sim", s.path("cabling.topo"))...))
	cable := events.PortID{Node: leaf.GUID, Port: 5}.String()
	predicted := s.run("whatif", cable)
	s.run("sim", "cut", cable, "--wait")

	for _, text := range []string{
		predicted, s.run("incidents"), s.run("incidents", "8"), s.run("why", "10"),
		s.run("history", cable), s.run("diff", "6"),
		s.run("switches"), s.run("hosts"), s.run("links"),
		s.run("path", host.Name(), "leaf0"), s.run("incidents", "--json"),
	} {
		if !strings.Contains(text, leafName) || strings.ContainsAny(text, "\x1b\u009b\a") {
			t.Errorf("the leaf's name is missing, or not plain text, in %q", text)
		}
	}
	if text := s.run("events"); strings.ContainsAny(text, "\x1b\u009b\a") || !strings.Contains(text, `\u001b`) {
		t.Errorf("the log lacks the name, or prints it raw: %q", text)
	}

	s.run("report", "--out", s.path("report.html"))
	text, drawn := s.browse("file://" + s.path("report.html"))
	for _, name := range []string{scriptName, leafName} {
		if !strings.Contains(text, name) || !slices.Contains(drawn, name) {
			t.Errorf("%q is not both in the text and in the drawing:\n%s\n%q", name, text, drawn)
		}
	}
}

// renamed returns a topology file with descriptions as a device might give them, which our writer would mend.
func renamed(topology *fabric.Topology, names map[*fabric.Node]string) []byte {
	var file strings.Builder
	must(0, formats.WriteTopology(&file, topology))
	text := file.String()
	for node, name := range names {
		text = strings.ReplaceAll(text, `"`+node.Description+`"`, `"`+name+`"`)
	}
	return []byte(text)
}

// browse opens a page, and returns its text and the names in its drawing. Any script, complaint or request for
// something else fails the test.
func (s *site) browse(url string) (text string, drawn []string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(must(exec.LookPath("chromium"))),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(s.Context(), 2*time.Minute)
	defer stop()
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	defer release()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()

	var requested atomic.Bool
	s.check(chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *requests.EventRequestWillBeSent:
			if e.Request.URL == url {
				requested.Store(true)
			} else if !strings.HasPrefix(e.Request.URL, "data:") {
				s.Errorf("the page asks for %s", e.Request.URL)
			}
		case *log.EventEntryAdded:
			s.Errorf("the browser complains: %s", e.Entry.Text)
		case *runtime.EventExceptionThrown, *runtime.EventConsoleAPICalled, *page.EventJavascriptDialogOpening:
			s.Errorf("a script ran: %+v", e)
		}
	}))
	s.check(chromedp.Do(ctx, chromedp.Navigate(url)))
	if !requested.Load() {
		s.Error("the browser does not tell of its requests")
	}
	if n := must(chromedp.Run(ctx, chromedp.Evaluate[int](`document.querySelectorAll("script, img").length`))); n > 0 {
		s.Errorf("%d scripts and images got into the page", n)
	}
	names := `[...document.querySelectorAll("svg text.name")].map(e => e.textContent)`
	return must(chromedp.Run(ctx, chromedp.Evaluate[string](`document.body.innerText`))),
		must(chromedp.Run(ctx, chromedp.Evaluate[[]string](names)))
}
