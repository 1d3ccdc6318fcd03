package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

var (
	consoleDump = flag.String("console-dump", "", "a `file` to show in the place of the large tree")
	consoleHost = flag.String("console-host", "host00003", "a `host` in it")
)

const switchBoxes = `[...document.querySelectorAll("#map .switch")].map(e => e.getAttribute("d"))`

func TestTheConsoleDoesItsFiveJobs(t *testing.T) {
	t.Parallel()
	s := &site{TB: t, folder: t.TempDir()}
	serve := func() { s.serve(exec.Command("fabricctl", s.serveArgs("--sim", "--counters", "200ms")...)) }
	serve()
	b := newBrowser(t)
	b.open(linkOf(s.server))
	b.shows(".headline", "Nothing is broken")
	b.shows("#moment", "Live")
	b.require(`location.pathname + location.search + location.hash == "/" && document.cookie == ""`)
	b.has("#map .switch")
	b.review("now")
	whole := evaluate[[]string](b, `window.sameLoad = true;`+switchBoxes)

	t.Log("now: a cut and a lost host appear by themselves, and move nothing")
	s.run("sim", "cut", "leaf0:5", "--wait")
	b.shows("#faults", "leaf0:5")
	s.run("sim", "cut", "host00009", "--wait")
	b.shows(".headline", "1 critical fault and 1 warning")
	b.shows("#faults li:first-child", "host00009")
	b.shows("#map .label.failed", "host00009")
	if broken := evaluate[[]string](b, switchBoxes); !slices.Equal(broken, whole) {
		t.Errorf("the switches moved from %q to %q", whole, broken)
	}
	b.review("now-faults")
	for _, command := range evaluate[[]string](b, `[...document.querySelectorAll("#faults li:first-child .copyable code")]
		.slice(0, 1).map(e => e.textContent)`) {
		s.run(strings.Fields(command)[1:]...)
	}
	cut := result[[]history.Incident](s, "incidents")[0]

	t.Log("map: a switch, a port, its counters and its history, and load as a layer")
	s.run("sim", "traffic", "even")
	b.click(`nav a[href^="/map"]`)
	b.click(`#map a[aria-label^="leaf0"]`)
	b.click(`#panel .port.failed`)
	b.shows("#panel", "Was cabled to spine0:1")
	b.shows("#panel .incidents", "went down")
	b.click(`#panel li:nth-child(6) .port`)
	b.shows("#panel .counters", "PortXmitData")
	b.click(`input[name=load]`)
	b.has("#map .load")
	b.review("map")

	t.Log("search")
	leaf := result[[]history.Switch](s, "switches", "leaf2")[0]
	for text, want := range map[string]string{
		"HOST00003": "host00003", leaf.GUID.String(): "leaf2", fmt.Sprint(leaf.LID): "leaf2", "spine1:3": "Port 3 of spine1",
	} {
		b.click("h1")
		b.typeInto("body", "/")
		b.has("#search:focus")
		b.typeInto("#search", text+kb.Enter)
		b.shows("#panel", want)
		b.click(`#map a[aria-label^="leaf0"]`)
		b.shows("#panel h2", "leaf0")
	}

	t.Log("time: by dragging, by keys, by incident and by step")
	b.click(`nav a:first-child`)
	// The ticks are of the start, the cut and the lost host.
	b.drag("#slider", 0.999, evaluate[float64](b, `[...document.querySelectorAll(".ticks i")].slice(0, 2)
		.reduce((sum, tick) => sum + parseFloat(tick.style.left), 0) / 200`))
	b.shows("#moment", "The past")
	b.require(`!document.querySelector("#faults").textContent.includes("host00009")`)
	b.typeInto("#slider", kb.End)
	b.shows("#moment", "Live")
	b.click("#earlier")
	b.shows(".steps", "host00009")
	b.click("#earlier")
	b.shows(".steps", cut.Summary)
	b.shows("#step", "pairs cut off")
	b.shows(".headline", "1 warning")
	b.review("time")
	b.click(".steps li:first-child a")
	b.shows(".headline", "Nothing is broken")
	b.click(".steps li:last-child a")
	b.shows("#step", "wave")
	b.has(fmt.Sprintf(`#map[data-seq="%d"] .cable.failed`, cut.Last))
	b.click("#moment")

	b.require(`(() => { let changes = 0; const replace = history.replaceState.bind(history);
		const slider = document.querySelector("#slider");
		history.replaceState = (...args) => { changes++; replace(...args) };
		for (let at = 700; at <= 1000; at++) { slider.value = at; slider.dispatchEvent(new Event("input")) }
		return changes < 100 })()`) // browsers ignore more in 10 s

	t.Log("job")
	b.click(`nav a[href^="/job"]`)
	b.typeInto(`input[name=hosts]`, "host[00000-00007]"+kb.Tab+"2h"+kb.Enter)
	b.shows("#verdict", "This job was hit")
	b.shows("#paths div:first-child", "spine0")
	b.has("#map .path.before")
	b.has("#map .path.after")
	b.require(`!document.querySelector("#paths div:last-child").textContent.includes("spine0")`)
	b.review("job")
	b.require(`/since=\d{4}-.*at=\d/.test(location.search)`)
	job := evaluate[string](b, `location.href`)
	b.typeInto(`input[name=hosts]`, "host[00012-00013]"+kb.Enter)
	b.shows("#verdict", "No incident")

	t.Log("what if")
	b.click(`nav a[href^="/whatif"]`)
	b.click(`#map a[aria-label^="leaf3"]`)
	b.shows("#panel h2", "leaf3")
	b.click(`#panel .button`)
	b.shows("#verdict", "4 hosts would be cut off")
	b.shows("main", "host[00012-00015]")
	b.has("#map .switch.picked")
	b.prefer("dark")
	b.review("whatif-dark")

	t.Log("a restart: the page says so, and then shows what happened meanwhile")
	b.click(`nav a:first-child`)
	b.refusals.Store(true)
	s.server.Kill()
	b.shows("#doubts", "The server has not answered")
	b.review("lost-dark")
	serve()
	s.run("sim", "restore", "host00009", "--wait")
	b.shows(".headline", "1 warning")
	b.shows("main .incidents", "host00009 appeared")
	b.require(`window.sameLoad && document.querySelector("#doubts").textContent == ""`)

	t.Log("a pasted URL, in a narrow window")
	b.resize(400, 820)
	b.open(job)
	b.shows("#paths", "spine0")
	b.shows(".steps", cut.Summary)
	b.review("job-narrow-dark")
	b.prefer("light")
	b.open("/")
	b.shows("#faults", "leaf0:5")
	b.review("now-narrow")
	b.open("/job?at=soon")
	b.shows("#doubts", "is no moment")
}

func TestTheConsoleNeedsNoManager(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Torus([]int{5, 4, 3}, 1))
	s.run("sim", "cut", "sw2-2-1", "--wait")
	s.run("export", s.path("torus.log"))
	s.check(s.server.Stop())
	b := newBrowser(t)
	var last *rig.Process
	console := func(args ...string) {
		next := started(t, exec.Command("fabricctl", append([]string{"console"}, args...)...), "/signin/")
		b.open(linkOf(next))
		if last != nil {
			s.check(last.Stop())
		}
		last = next
	}
	tour := func(name, host string) {
		if *screenshots == "" {
			return
		}
		b.open("/job?hosts=" + host)
		b.has("#verdict")
		b.review(name + "-job")
		b.open("/whatif")
		b.typeInto("#search", host+kb.Enter)
		b.require(`document.querySelector("#panel") && !document.body.innerText.includes("Loading…")`)
		b.click("#panel .button")
		b.has(".figures")
		b.review(name + "-whatif")
	}

	t.Log("a stopped server's directory, and then the same once it runs again")
	console("--data", s.path("data"))
	b.shows("#doubts", "No manager is running")
	b.shows("#faults", "sw2-2-1")
	b.shows("#map", "60 switches in 3 planes")
	b.review("torus")
	s.serve(exec.Command("fabricctl", s.serveArgs("--sim", "--http", "none")...))
	b.shows("#moment", "Live")
	tour("torus", "host00003")

	t.Log("an export")
	console(s.path("torus.log"), "--data", s.path("absent"))
	b.click("#earlier")
	b.click(".steps li:first-child a")
	b.shows(".headline", "Nothing is broken")

	t.Log("a dump, whose pods are folded")
	s.check(rig.WriteTopology(s.path("tree.topo"), quantum2(shapes.Cut(shapes.Tree3(8, 8), 1, 1))))
	if *consoleDump != "" {
		s.check(os.WriteFile(s.path("tree.topo"), must(os.ReadFile(*consoleDump)), 0o600))
	}
	console(s.path("tree.topo"), "--data", s.path("absent"))
	b.shows("#faults", "uneven_uplinks")
	b.has("#map .cells")
	b.review("dump")
	b.click("#map a:has(.group)")
	b.click(".tile")
	b.click(".port")
	b.shows("#panel", "Cabled to")
	b.review("dump-port")
	if *consoleDump == "" {
		b.typeInto("#search", "1/4/2"+kb.Enter)
		b.shows("#panel", "Port 8 (1/4/2)")
	}
	tour("dump", *consoleHost)
	if _, err := os.Stat(s.path("absent")); err == nil {
		t.Error("a console for a file made a data directory")
	}

	t.Log("no data, and then Ethernet")
	b.refusals.Store(true)
	roce := &site{TB: t, folder: t.TempDir()}
	server := started(t, exec.Command("fabricctl", roce.serveArgs("--roce", "--http", "127.0.0.1:0")...), "/signin/")
	origin, _, _ := strings.Cut(linkOf(server), "/signin")
	b.open(origin + "/map")
	b.shows("main", "Sign in")
	b.review("signin")
	b.typeInto("input[name=token]", string(must(os.ReadFile(roce.path("data/keys/reader.token"))))+kb.Enter)
	for _, screen := range []string{"map", "whatif", "job?hosts=gpu1", ""} {
		b.has("main.stack")
		b.open("/" + screen)
		b.has("main .problem")
		b.review("empty-" + strings.Split(screen, "?")[0])
	}
	b.shows(".headline", "has not been read")
	roce.run("roce", "import", "../docs/roce-table.txt")
	b.click(`#map a[aria-label^="leaf1"]`)
	b.shows("#panel", "swp49")
	b.review("ethernet")
}

// quantum2 gives every switch the ports and the cage labels of that chip.
func quantum2(t *fabric.Topology) *fabric.Topology {
	for _, node := range t.Nodes {
		if node.IsSwitch() {
			node.Device, node.PortCount = 0xd2f2, 64
			t.Put(node.Node)
		}
	}
	return t
}
