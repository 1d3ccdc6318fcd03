package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/roce"
)

// A roceSite is a folder in which commands run beside one server.
type roceSite struct {
	*testing.T
	folder string
	prefix []string // of every command
}

func (s *roceSite) command(args ...string) *exec.Cmd {
	args = slices.Concat(s.prefix, args)
	command := exec.Command(args[0], args[1:]...)
	command.Dir = s.folder
	command.Env = append(os.Environ(), "HOME="+s.folder, "XDG_STATE_HOME=", "FABRICCTL_DATA=data")
	return command
}

func (s *roceSite) start(args ...string) *rig.Process {
	s.Helper()
	process, err := rig.Start(s.command(args...))
	succeed(s.T, err)
	s.Cleanup(process.Kill)
	return process
}

func (s *roceSite) await(text string, processes ...*rig.Process) {
	s.Helper()
	for _, process := range processes {
		_, err := process.Await(text)
		succeed(s.T, err)
	}
}

func (s *roceSite) run(args ...string) string {
	s.Helper()
	text, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.Fatalf("%v: %v\n%s", args, err, text)
	}
	return string(text)
}

func serveRoCE(t *testing.T) *roceSite {
	s := &roceSite{T: t, folder: t.TempDir()}
	s.await("started", s.start("fabricctl", "serve", "--roce", "--listen", "127.0.0.1:0"))
	return s
}

// settle waits until the fabric has converged with so many cables down.
func (s *roceSite) settle(down int) ethernet.Status {
	s.Helper()
	for deadline := time.Now().Add(rig.Timeout); ; time.Sleep(50 * time.Millisecond) {
		var status struct{ Ethernet ethernet.Status }
		succeed(s.T, json.Unmarshal([]byte(s.run("fabricctl", "status", "--json")), &status))
		if got := status.Ethernet; got.Converged && len(got.Down) == down && len(got.Unplanned) == 0 {
			return got
		} else if time.Now().After(deadline) {
			s.Fatalf("the fabric does not settle: %+v", got)
		}
	}
}

// streams reads from the hosts' files which port each is to use.
func (s *roceSite) streams(targets []int) (streams []udpFlow) {
	for from, to := range targets {
		text, err := os.ReadFile(filepath.Join(s.folder, fmt.Sprintf("gpu%d.json", from)))
		succeed(s.T, err)
		var file struct{ Flows []ethernet.Entry }
		succeed(s.T, json.Unmarshal(text, &file))
		if from == to {
			continue
		}
		if len(file.Flows) != 1 || file.Flows[0].To != hostAddress(to) ||
			file.Flows[0].FlowLabel.Port() != file.Flows[0].Port {
			s.Fatalf("host %d sends to %d, and has %s", from, to, text)
		}
		streams = append(streams, udpFlow{from, to, file.Flows[0].Port})
	}
	return streams
}

// bridge starts every device's bridge. Sweeps are too rare to find anything.
func (s *roceSite) bridge(c *clos) {
	var bridges []*rig.Process
	for kind, routers := range map[string][]*box{"leaf": c.leaves, "spine": c.spines} {
		for n, router := range routers {
			bridges = append(bridges, s.start("fabricctl", "roce", "switch", "--name", fmt.Sprint(kind, n),
				"--netns", router.path(), "--sweep", "1h"))
		}
	}
	for n := range c.hosts {
		name := fmt.Sprint("gpu", n)
		bridges = append(bridges, s.start("fabricctl", "roce", "host", name+".json",
			"--name", name, "--address", hostAddress(n).String()))
	}
	s.await("watching", bridges...)
}

// leastPossible is a lower bound: the flows that leave or enter a leaf, over its links. Leaf 0 may have lost some.
func leastPossible(streams []udpFlow, lost int) (least int) {
	var out, in [closLeaves]int
	for _, s := range streams {
		if from, to := s.from/hostsPerLeaf, s.to/hostsPerLeaf; from != to {
			out[from]++
			in[to]++
		}
	}
	for leaf := range closLeaves {
		links := closSpines
		if leaf == 0 {
			links -= lost
		}
		least = max(least, (max(out[leaf], in[leaf])+links-1)/links)
	}
	return least
}

func byLinux(c *clos, streams []udpFlow, chance *rand.Rand) (mean float64) {
	const rounds = 5
	streams = slices.Clone(streams)
	for range rounds {
		for i := range streams {
			connection := roce.Connection{Source: chance.Uint32N(roce.MaxQPN), Destination: chance.Uint32N(roce.MaxQPN)}
			streams[i].port = roce.Linux.Label(connection).Port()
		}
		mean += float64(c.busiest(streams)) / rounds
	}
	return mean
}

func changed(before, after []udpFlow) (moved int) {
	for i := range before {
		if before[i] != after[i] {
			moved++
		}
	}
	return moved
}

// trial has the counters judge a job's ports: at first, with an uplink of leaf 0 down, and with it back.
func (s *roceSite) trial(c *clos, name string, targets []int, spine int, flags ...string) {
	s.run(append([]string{"fabricctl", "roce", "add", "job"}, flags...)...)
	var streams []udpFlow
	judge := func(stage string, down int) {
		status, before := s.settle(down), streams
		streams = s.streams(targets)
		busiest, least := c.busiest(streams), leastPossible(streams, down)
		s.Logf("%s, %s: %d on the busiest link, %d at least; %d of %d flows moved",
			name, stage, busiest, least, changed(before, streams), len(streams))
		if busiest != least || status.Busiest != busiest {
			s.Errorf("the counters show %d and status %d, where %d is possible", busiest, status.Busiest, least)
		}
	}
	judge("whole", 0)
	byChance := byLinux(c, streams, rand.New(rand.NewPCG(uint64(spine), 0)))
	s.Logf("%s, with Linux's ports: %.1f", name, byChance)
	if byChance < 2 {
		s.Error("the counters do not show the collisions of unplanned ports")
	}
	far := c.spines[spine]
	succeed(s.T, far.LinkSetDown(far.link("down0")))
	judge("uplink down", 1)
	succeed(s.T, far.LinkSetUp(far.link("down0")))
	c.routeDown(spine, 0)
	judge("uplink back", 0)
}

func needNamespaces(t *testing.T) {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		fmt.Fprintln(os.Stderr, "SKIPPED: the RoCE test on Linux routers needs root, to make network namespaces")
		t.SkipNow()
	}
}

func TestRoCEInNamespaces(t *testing.T) {
	needNamespaces(t)
	c, s := newClos(t), serveRoCE(t)
	s.bridge(c)

	// Each hop of this ring crosses the spines.
	ring, targets := []string{}, make([]int, closHosts)
	place := func(i int) int { return i%closLeaves*hostsPerLeaf + i%closHosts/closLeaves }
	for i := range closHosts {
		ring, targets[place(i)] = append(ring, fmt.Sprint("gpu", place(i))), place(i+1)
	}
	s.trial(c, "ring", targets, 3, "--ring", strings.Join(ring, ","))

	for seed := range 4 {
		var flags []string
		targets := rand.New(rand.NewPCG(uint64(seed), 0)).Perm(closHosts)
		for from, to := range targets {
			if from != to {
				flags = append(flags, "--flow", fmt.Sprintf("gpu%d,gpu%d", from, to))
			}
		}
		s.trial(c, fmt.Sprint("permutation ", seed), targets, 2*seed, flags...)
	}

	// Both ends and many hosts spoke of each failure, and it is one incident.
	var incidents []history.Incident
	succeed(t, json.Unmarshal([]byte(s.run("fabricctl", "incidents", "--json")), &incidents))
	if len(incidents) != 5 || incidents[0].Place != "leaf0:up3 - spine3:down0" ||
		incidents[0].Affected == 0 || incidents[0].Lost > 0 || incidents[0].Open {
		t.Errorf("incidents: %+v", incidents)
	}
	t.Log(s.run("fabricctl", "incidents", fmt.Sprint(incidents[0].ID)))

	// A hash that cannot be asked is not guessed at.
	c.leaves[1].set("ipv4/fib_multipath_hash_policy", 1)
	said := s.run("fabricctl", "roce", "add", "late", "--flow", "gpu8,gpu31", "--flow", "gpu31,gpu8")
	if !strings.Contains(said, "leaf1: its hash cannot be asked") || !strings.Contains(said, "left to chance") {
		t.Errorf("with policy 1: %s", said)
	}
}

// The section's first block is commands, and its second what the last of them prints.
func TestRoCEManualWithoutRoot(t *testing.T) {
	manual, err := os.ReadFile("../docs/roce.md")
	succeed(t, err)
	_, section, _ := strings.Cut(string(manual), "## Register flows by hand")
	blocks := strings.Split(section, "```")
	commands := strings.Split(strings.TrimSpace(strings.TrimPrefix(blocks[1], "sh")), "\n")

	folder, err := os.MkdirTemp("", "fabricctl-user-") // the test's own is closed to others
	succeed(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	succeed(t, os.CopyFS(filepath.Join(folder, "docs"), os.DirFS("../docs")))
	succeed(t, os.Chmod(folder, 0o777))
	s := &roceSite{T: t, folder: folder}
	if os.Geteuid() == 0 {
		s.prefix = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=keep"}
	}
	s.await("started", s.start("sh", "-c", "exec "+commands[0]))
	var said string
	for _, line := range commands[1:] {
		said = s.run("sh", "-c", line)
	}
	if said != strings.TrimPrefix(blocks[3], "\n") {
		t.Errorf("the manual differs from this:\n%s", said)
	}
}

func TestRoCEExampleFollowsTheFile(t *testing.T) {
	loopback := net.IPv4(127, byte(1+rand.N(250)), byte(rand.N(250)), 2)
	receiver, err := net.ListenUDP("udp4", &net.UDPAddr{IP: loopback, Port: rocePort})
	succeed(t, err)
	defer receiver.Close()
	to := receiver.LocalAddr().(*net.UDPAddr).AddrPort().Addr()
	s := serveRoCE(t)
	built, err := exec.Command("go", "build", "-o", s.folder, "../hwbridge/ethernet/example").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, built)
	}
	measure := func(port events.UDPPort) {
		table := fmt.Appendf(nil, "host a %v l1:h\nhost b %v l2:h\ncable l1:u s:1\ncable l2:u s:2\nports l1:u a b %d",
			to.Prev(), to, port)
		succeed(t, os.WriteFile(filepath.Join(s.folder, "table"), table, 0o600))
		s.run("fabricctl", "roce", "import", "table")
	}
	expect := func(port events.UDPPort) {
		receiver.SetReadDeadline(time.Now().Add(rig.Timeout))
		for sender := (&net.UDPAddr{}); sender.Port != int(port); succeed(t, err) {
			_, sender, err = receiver.ReadFromUDP(make([]byte, 16))
		}
	}
	measure(61001)
	s.await("watching", s.start("fabricctl", "roce", "host", "ports.json", "--name", "a"))
	s.start("./example", "ports.json", "job")
	s.run("fabricctl", "roce", "add", "job", "--flow", "a,b")
	expect(61001)
	measure(61002)
	expect(61002)
}
