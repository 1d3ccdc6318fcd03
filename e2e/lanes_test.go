package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// A lanesRig is a 6x6 torus in ibsim, and what dump says of it.
type lanesRig struct {
	*testing.T
	simulator *rig.Simulator
	hosts     []*fabric.Node
	aSwitch   *fabric.Node
	levels    map[string]int // by source GUID and destination LID
}

func TestTheStockToolsSeeTheLanesOfATorus(t *testing.T) {
	t.Parallel()
	r := newLanesRig(t)
	random, seen := rand.New(rand.NewPCG(1, 1)), map[int]bool{}
	for range 200 {
		order := random.Perm(len(r.hosts))
		from, to := r.hosts[order[0]], r.hosts[order[1]]
		record := r.stock("saquery", "--src-to-dst", fmt.Sprintf("%d:%d", from.Ports[1].LID, to.Ports[1].LID))
		level := r.field(record, "sl")
		seen[level] = true
		if level != r.level(from, to) || r.field(record, "rate") != 0x87 || r.field(record, "mtu") < 0x84 {
			t.Fatalf("from %s to %s the dump has level %d, and the administrator says\n%s", from.Name(), to.Name(), r.level(from, to), record)
		}
	}
	if len(seen) != 2 {
		t.Errorf("the pairs used levels %v", seen)
	}
	lid := fmt.Sprint(r.aSwitch.Ports[0].LID)
	if table := r.stock("smpquery", "sl2vl", lid, "2"); strings.Count(table, "| 0| 1| 2| 3| 4| 5| 6| 7| 0| 1|") != len(r.aSwitch.Ports) {
		t.Errorf("levels do not keep to their lanes from every port:\n%s", table)
	}
	if table := r.stock("smpquery", "vlarb", lid, "2"); !strings.Contains(table, "WEIGHT: |0x40|0x40|") {
		t.Errorf("lanes do not get equal turns:\n%s", table)
	}
}

func newLanesRig(t *testing.T) *lanesRig {
	r, folder := &lanesRig{T: t, levels: map[string]int{}}, t.TempDir()
	var err error
	r.simulator, err = rig.Simulate(folder, shapes.Torus([]int{6, 6}, 1))
	r.check(err)
	t.Cleanup(r.simulator.Kill)
	data, dump := filepath.Join(folder, "data"), filepath.Join(folder, "dump")
	server, err := rig.Start(r.simulator.Command("fabricctl", "serve", "--umad", "--data", data, "--listen", "127.0.0.1:0"))
	r.check(err)
	t.Cleanup(server.Kill)
	_, err = server.Await("SUBNET UP")
	r.check(err)
	r.check(exec.Command("fabricctl", "dump", dump, "--data", data).Run())
	r.check(exec.Command("fabricctl", "verify", dump+".topo", dump+".lfts", "--psl", dump+".psl").Run())
	topology, err := formats.LoadTopology(dump + ".topo")
	r.check(err)
	r.hosts = slices.DeleteFunc(topology.Sorted(), (*fabric.Node).IsSwitch)
	r.aSwitch = topology.Nodes[r.hosts[7].Ports[1].Peer.Node]
	text, err := os.ReadFile(dump + ".psl")
	r.check(err)
	for line := range strings.Lines(string(text)) {
		var guid, lid uint64
		var level int
		_, err := fmt.Sscan(line, &guid, &lid, &level)
		r.check(err)
		r.levels[fmt.Sprint(guid, lid)] = level
	}
	return r
}

func (r *lanesRig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *lanesRig) level(from, to *fabric.Node) int {
	return r.levels[fmt.Sprint(uint64(from.GUID), uint64(to.Ports[1].LID))]
}

func (r *lanesRig) stock(args ...string) string {
	text, err := r.simulator.Run(args...)
	r.check(err)
	return text
}

// field reads a line such as "sl......0x1".
func (r *lanesRig) field(text, name string) int {
	match := regexp.MustCompile(`(?m)^\s*` + name + `:?\.+(\w+)`).FindStringSubmatch(text)
	if match == nil {
		r.Fatalf("there is no %s in\n%s", name, text)
	}
	n, err := strconv.ParseInt(match[1], 0, 0)
	r.check(err)
	return int(n)
}
