package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/projector/verify"
)

var givenTopology = flag.String("topology", "", "a file of ibnetdiscover's, in place of the forensic tests' tree")

func siteTopology() *fabric.Topology {
	if *givenTopology != "" {
		return must(formats.LoadTopology(*givenTopology))
	}
	return shapes.Shuffle(shapes.Tree3(4, 3), 1)
}

// A dumped fabric is what the files say that dump wrote.
type dumped struct {
	seq      events.Seq
	text     []byte
	topology *fabric.Topology
	lfts     fabric.LFTs
}

func (s *site) dump(args ...string) dumped {
	name := s.path("dump")
	d := dumped{seq: result[projector.Status](s, append([]string{"dump", name}, args...)...).Seq}
	d.text = slices.Concat(must(os.ReadFile(name+".topo")), must(os.ReadFile(name+".lfts")))
	d.topology = must(formats.LoadTopology(name + ".topo"))
	d.lfts = must(formats.LoadLFTs(name+".lfts", d.topology))
	return d
}

func (d dumped) graph() *fabric.Graph { return fabric.NewGraph(d.topology, fabric.HeldLID) }

func (d dumped) unreachable(lfts fabric.LFTs) int {
	return verify.Check(d.graph(), d.graph().Routes(lfts), nil).Unreachable
}

func (d dumped) hosts() (hosts []fabric.Host) {
	for _, v := range d.graph().Switches {
		hosts = append(hosts, v.Hosts...)
	}
	return hosts
}

// places returns a cable between switches, a switch above a leaf, a host and a leaf, all away from the manager.
func (d dumped) places(random *rand.Rand) (cable, spine, host, leaf string) {
	g, home := d.graph(), d.topology.Port(d.topology.Origin).Peer.Node
	unfit := func(v fabric.Vertex) bool { return v.Servers() < 2 || len(v.Links) < 2 || v.GUID == home }
	leaves := slices.DeleteFunc(slices.Clone(g.Switches), unfit)
	random.Shuffle(len(leaves), func(i, j int) { leaves[i], leaves[j] = leaves[j], leaves[i] })
	uplink := events.PortID{Node: leaves[0].GUID, Port: leaves[0].Links[0].Port}
	return uplink.String(), g.Switches[leaves[0].Links[1].To].GUID.String(),
		leaves[1].Hosts[0].PortID.String(), leaves[2].GUID.String()
}

func TestThePastIsKeptAndMeasured(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, siteTopology())
	dumps := []dumped{s.dump()}
	cable, spine, host, leaf := dumps[0].places(rand.New(rand.NewPCG(1, 2)))
	for _, places := range [][]string{{cable, spine}, {host, leaf}, {cable}} {
		for _, place := range places {
			predicted := result[history.Impact](s, "whatif", place)
			s.run("sim", "cut", place, "--wait")
			dumps = append(dumps, s.dump())
			s.requireImpact(place, predicted, dumps[len(dumps)-2], dumps[len(dumps)-1])
		}
		for _, place := range places {
			s.run("sim", "restore", place, "--wait")
			dumps = append(dumps, s.dump())
		}
	}
	for _, then := range dumps {
		if !bytes.Equal(s.dump("--at", fmt.Sprint(then.seq)).text, then.text) {
			t.Errorf("the dump at %d is not the one taken then", then.seq)
		}
	}
	live := s.run("incidents", "--json")
	s.check(s.server.Stop())
	if stopped := s.run("incidents", "--json"); stopped != live || strings.Count(live, `"id"`) != 5 {
		t.Errorf("five cuts gave these incidents:\n%s\nand with no server:\n%s", live, stopped)
	}
}

// requireImpact holds the latest incident, and what was predicted of it, against the verifier and the files.
func (s *site) requireImpact(place string, predicted history.Impact, before, after dumped) {
	pairs := func(d dumped) int { return len(d.hosts()) * (len(d.hosts()) - 1) }
	lost, entries := pairs(before)-pairs(after), 0
	for guid, lft := range after.lfts {
		entries += before.lfts[guid].Diff(lft).Len()
	}
	want := [3]int{after.unreachable(before.lfts) + lost, lost, entries}
	incident := result[[]history.Incident](s, "incidents", "--last", "1")[0]
	s.Logf("%s: affected, lost and entries are %v", incident.Summary, want)
	for name, got := range map[string]history.Impact{"whatif": predicted, "the incident": incident.Impact} {
		if [3]int{got.Affected, got.Lost, got.Entries} != want || want[0] == 0 {
			s.Errorf("%s: %s has %+v; affected, lost and entries are %v", place, name, got, want)
		}
	}
}

func TestADrainCutsNobodyOff(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, siteTopology())
	start := s.dump()
	cable, spine, _, _ := start.places(rand.New(rand.NewPCG(3, 4)))
	for _, place := range []string{cable, spine} {
		before := s.dump().seq
		if result[history.Impact](s, "whatif", place).Affected == 0 {
			t.Fatalf("%s carries nothing", place)
		}
		s.run("drain", place, "--why", "a new cable")
		for seq := s.dump().seq; seq > before; seq-- {
			if step := s.dump("--at", fmt.Sprint(seq)); step.unreachable(step.lfts) > 0 {
				t.Errorf("draining %s cuts pairs off at event %d", place, seq)
			}
		}
		s.run("sim", "cut", place, "--wait")
		incident := result[[]history.Incident](s, "incidents", "--last", "1")[0]
		if incident.Affected+incident.Interrupted > 0 {
			t.Errorf("cutting %s after its drain hurt: %+v", place, incident.Impact)
		}
		s.run("sim", "restore", place, "--wait")
		if carried := result[history.Impact](s, "whatif", place).Affected; carried > 0 {
			t.Errorf("%s carries %d pairs before it is undrained", place, carried)
		}
		s.run("undrain", place)
		if result[history.Impact](s, "whatif", place).Affected == 0 {
			t.Errorf("%s is not back in use", place)
		}
	}
}

var tracedHop = regexp.MustCompile(`(?m)^\[(\d+)\] -> \w+ port \{(0x\w+)\}\[(\d+)\] lid (\d+)`)

func TestPathAgreesWithIbtracert(t *testing.T) {
	t.Parallel()
	s := &site{TB: t, folder: t.TempDir()}
	simulator := must(rig.Simulate(s.folder, siteTopology()))
	t.Cleanup(simulator.Kill)
	s.serve(simulator.Command(append([]string{"fabricctl"}, s.serveArgs("--umad")...)...))
	random, up := rand.New(rand.NewPCG(5, 6)), s.dump()
	var pairs [][]string
	var list []byte
	for hosts := up.hosts(); len(pairs) < 100; {
		two := random.Perm(len(hosts))
		pairs = append(pairs, []string{fmt.Sprint(hosts[two[0]].LID), fmt.Sprint(hosts[two[1]].LID)})
		list = fmt.Appendln(list, hosts[two[0]].LID, hosts[two[1]].LID)
	}
	s.check(os.WriteFile(s.path("pairs"), list, 0o600))
	trace := func() (ways []string) {
		traces := strings.Split(must(simulator.Run("ibtracert", "--ports-file", s.path("pairs"))), "From ")[1:]
		for i, pair := range pairs {
			var stock, ours string
			for _, hop := range tracedHop.FindAllStringSubmatch(traces[i], -1) {
				stock += fmt.Sprintf("out %s, LID %s in %s, ", hop[1], hop[4], hop[3])
			}
			path := result[struct{ Paths []history.Path }](s, "path", pair[0], pair[1]).Paths[0]
			out := path.From.Port
			for _, hop := range append(path.Hops, history.Hop{LID: path.ToLID, In: path.To.Port}) {
				ours, out = ours+fmt.Sprintf("out %d, LID %d in %d, ", out, hop.LID, hop.In), hop.Out
			}
			ways = append(ways, ours)
			if ours != stock {
				t.Fatalf("from LID %s to %s:\npath:      %s\nibtracert: %s", pair[0], pair[1], ours, stock)
			}
		}
		return ways
	}
	before := trace()
	for _, pair := range pairs {
		if hops := result[struct{ Paths []history.Path }](s, "path", pair[0], pair[1]).Paths[0].Hops; len(hops) > 1 {
			firstHop := events.PortID{Node: hops[0].GUID, Port: hops[0].Out}
			s.check(simulator.Type(must(simulator.Line("Unlink", firstHop.String()))))
			break
		}
	}
	must(s.server.Await("SUBNET UP"))
	if slices.Equal(before, trace()) {
		t.Error("the cut moved none of the pairs")
	}
}

func TestAKilledSubscriberResumes(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, siteTopology())
	cable, spine, _, _ := s.dump().places(rand.New(rand.NewPCG(7, 8)))
	var seen []history.RouteChange
	subscribe := func(flags ...string) *rig.Process {
		if len(seen) > 0 {
			flags = append(flags, "--after", fmt.Sprint(seen[len(seen)-1].Seq))
		}
		args := append([]string{"watch", "--data", s.path("data")}, flags...)
		return must(rig.Start(exec.Command("fabricctl", args...)))
	}
	watcher := subscribe("--state")
	must(watcher.Await(`"kind":"state"`))
	for round := range 4 {
		for _, place := range []string{cable, spine} {
			s.run("sim", "cut", place, "--wait")
		}
		s.run("sim", "restore", spine)
		must(watcher.Await(`"kind":"applied.wave"`))
		watcher.Kill()
		seen = append(seen, routeChanges(watcher.Output())...)
		s.run("sim", "restore", cable, "--wait")
		if round < 3 {
			watcher = subscribe()
		}
	}
	end := s.dump()
	rest := s.run("watch", "--after", fmt.Sprint(seen[len(seen)-1].Seq), "--until", fmt.Sprint(end.seq))
	seen = append(seen, routeChanges(rest)...)
	all := routeChanges(s.run("watch", "--after", fmt.Sprint(seen[0].Seq), "--until", fmt.Sprint(end.seq)))
	if !slices.EqualFunc(seen[1:], all, func(a, b history.RouteChange) bool { return a.Seq == b.Seq }) {
		t.Errorf("the subscriber saw %d changes, which are not the log's %d", len(seen)-1, len(all))
	}
	t.Logf("%d route changes", len(all))
	folded := foldRoutes(seen)
	for guid, lft := range end.lfts {
		if wrong := lft.Diff(folded[guid]).Len(); wrong > 0 {
			t.Errorf("%d entries of %v differ from the dump", wrong, guid)
		}
	}
}

func routeChanges(lines string) (changes []history.RouteChange) {
	for line := range strings.Lines(lines) {
		var change history.RouteChange
		changes = append(changes, *must(&change, json.Unmarshal([]byte(line), &change)))
	}
	return changes
}

func foldRoutes(changes []history.RouteChange) fabric.LFTs {
	lfts := fabric.LFTs{}
	for _, change := range changes {
		for _, one := range change.Switches {
			if one.Gone {
				delete(lfts, one.GUID)
			}
			for _, run := range one.Routes {
				for i, port := range run.Ports {
					entry := events.Runs{}.Add(run.LID+events.LID(i), events.Port(port))
					lfts[one.GUID] = lfts[one.GUID].Write(entry)
				}
			}
		}
	}
	return lfts
}
