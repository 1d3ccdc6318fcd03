package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/ethernet/preload"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

func TestRoCERunBecomesTheCommand(t *testing.T) {
	folder, socket := mockVerbs(), ownSocket(t)
	serveMockRouter(t, socket)
	home := t.TempDir()
	succeed(t, os.WriteFile(filepath.Join(home, "script"), []byte("echo $1"), 0o755))
	succeed(t, os.WriteFile(filepath.Join(home, "cc"), []byte("cp "+folder+"/libfabricctl-roce.so ."), 0o644))
	succeed(t, os.Link(filepath.Join(folder, "fabricctl"), filepath.Join(home, "bare"))) // with no library beside it
	const warning = "fabricctl: connections are not steered: "
	for _, c := range []struct{ line, says, ends string }{
		{`exec fabricctl roce run -- sh -c "test \$\$ = $$ && exit 7"`, "", "exit status 7"},
		{`exec fabricctl roce run sh -c 'kill $$'`, "", "signal: terminated"},
		{`trap '' HUP INT; fabricctl roce run -- sh -c 'kill -HUP $$; kill -INT $$; echo on'`, "on", ""},
		{`FABRICCTL_CONFIG=/nowhere fabricctl roce run -- echo --help --json --`, "--help --json --", ""},
		{`fabricctl roce run -- ./script word`, "word", ""},
		{`env -u PATH ` + folder + `/fabricctl roce run -- printenv PATH`, "", "exit status 1"},
		{`fabricctl roce run -- no-such-program`, "not found", "exit status 127"},
		{`fabricctl roce run -- /dev/null`, "permission denied", "exit status 126"},
		{`LD_PRELOAD=libm.so.6 fabricctl roce run -- fabricctl roce run -- printenv LD_PRELOAD`,
			folder + "/libfabricctl-roce.so:libm.so.6", ""},
		{`fabricctl roce run --socket absent -- sh -c 'exit 3'`, warning + "`fabricctl roce host`", "exit status 3"},
		{`./bare roce run -- sh -c 'exit 3'`, warning + "there is no libfabricctl-roce.so", "exit status 3"},
		{`CC=no-such-cc ./bare roce library`, "there is no C compiler", "exit status 2"},
		{`built=$(CC="sh $HOME/cc" ./bare roce library) && ./bare roce run -- grep -m1 -oF "$built" /proc/self/maps`,
			home + "/.cache/", ""},
	} {
		command := exec.Command("sh", "-c", c.line)
		command.Dir = home
		command.Env = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME=", preload.SocketVariable+"="+socket)
		said, err := command.CombinedOutput()
		lines := min(len(c.says), 1)
		if !strings.Contains(string(said), c.says) || strings.Count(string(said), "\n") != lines ||
			fmt.Sprint(err) != c.ends && (err != nil || c.ends != "") {
			t.Errorf("%s\nends with %v, and says %q", c.line, err, said)
		}
	}
}

// awaitConnections waits until `roce flows` has just these, each as JOB:PORT with the port that is in use.
func awaitConnections(s *roceSite, want ...string) {
	s.Helper()
	slices.Sort(want)
	for deadline := time.Now().Add(rig.Timeout); ; time.Sleep(50 * time.Millisecond) {
		var flows []ethernet.Entry
		succeed(s.T, json.Unmarshal([]byte(s.run("fabricctl", "roce", "flows", "--json")), &flows))
		var got []string
		for _, flow := range flows {
			got = append(got, fmt.Sprint(flow.Job, ":", flow.InUse.Port))
		}
		if slices.Sort(got); slices.Equal(got, want) {
			return
		}
		if time.Now().After(deadline) {
			s.Fatalf("the connections are %v, want %v", got, want)
		}
	}
}

func TestRoCEJobsOutliveTheirBridge(t *testing.T) {
	t.Parallel()
	s, socket := serveRoCE(t), ownSocket(t)
	s.run("fabricctl", "roce", "import", must(filepath.Abs("../docs/roce-table.txt")))
	startBridge := func() *rig.Process {
		bridge := s.start("fabricctl", "roce", "host", "--name", "gpu1", "--socket", socket)
		s.await("watching", bridge)
		return bridge
	}
	startJob := func(name string) *verbsJob {
		return startVerbsJob(t, socket, "job", "dlvsym", "LD_PRELOAD=", "FABRICCTL_JOB="+name, "SLURM_JOB_ID=1",
			"fabricctl", "roce", "run", "--")
	}
	steer := func(job *verbsJob, n int) events.UDPPort {
		label := job.do(fmt.Sprint("connect ", n))
		if label <= 0 {
			t.Fatalf("connection %d has the label %d", n, label)
		}
		return ethernet.FlowLabel(label).Port()
	}
	unsteered := fmt.Sprint("a:", unsteeredPort)

	bridge := startBridge()
	a, b, c := startJob("a"), startJob("b"), startJob("c")
	a.expect("connect 9 gid=2", 0) // from another host's address
	a0, a1 := fmt.Sprint("a:", steer(a, 0)), fmt.Sprint("a:", steer(a, 1))
	b0, c0 := fmt.Sprint("b:", steer(b, 0)), fmt.Sprint("c:", steer(c, 0))
	awaitConnections(s, a0, a1, b0, c0)

	bridge.Kill()
	a.expect("connect 2", 0)
	a.expect("destroy 1", 0)
	b.command.Process.Kill()
	b.command.Wait()
	bridge = startBridge()
	awaitConnections(s, a0, unsteered, c0)
	a1 = fmt.Sprint("a:", steer(a, 1))

	succeed(t, bridge.Signal(syscall.SIGSTOP))
	for n := range 20 {
		if a.do(fmt.Sprint("connect ", 10+n)) < 0 || a.do(fmt.Sprint("destroy ", 10+n)) != 0 {
			t.Fatalf("connection %d fails", n)
		}
	}
	a.expect("connect 3", 0)
	c.command.Process.Kill()
	succeed(t, bridge.Signal(syscall.SIGCONT))
	awaitConnections(s, a0, a1, unsteered, unsteered)

	a.command.Process.Kill()
	awaitConnections(s)
	if left := must(os.ReadDir(socket + ".tables")); len(left) > 0 {
		t.Errorf("the tables %v are left", left)
	}
}
