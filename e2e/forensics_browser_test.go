package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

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
	b := newBrowser(t)
	b.open("file://" + s.path("report.html"))
	text := evaluate[string](b, `document.body.innerText`)
	drawn := evaluate[[]string](b, `[...document.querySelectorAll("svg title")].map(e => e.textContent.split(", ")[0])`)
	b.require(`!document.querySelector("script, img")`)
	b.review("report")
	for _, name := range []string{scriptName, leafName} {
		if !strings.Contains(text, name) || !slices.Contains(drawn, name) {
			t.Errorf("%q is not both in the text and in the drawing:\n%s\n%q", name, text, drawn)
		}
	}

	b.open(linkOf(s.server))
	b.shows("#faults", leafName)
	b.shows("#map", leafName)
	b.click("#faults a")
	b.shows("#panel", scriptName)
	b.typeInto("#search", "<script")
	b.shows(".matches", scriptName)
	b.require(`document.querySelectorAll("script, img").length == 2`) // the console's own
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
