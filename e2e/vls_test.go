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

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// A torusRig is a 6x6 torus in ibsim, and what dump says of it.
type torusRig struct {
	stockRig
	hosts   []*fabric.Node
	aSwitch *fabric.Node
	sls     map[string]int // by source GUID and destination LID
}

func TestTheStockToolsSeeTheVLsOfATorus(t *testing.T) {
	t.Parallel()
	r := newTorusRig(t)
	random, seen := rand.New(rand.NewPCG(1, 1)), map[int]bool{}
	for range 200 {
		order := random.Perm(len(r.hosts))
		from, to := r.hosts[order[0]], r.hosts[order[1]]
		record := r.stock("saquery", "--src-to-dst", fmt.Sprintf("%d:%d", from.Ports[1].LID, to.Ports[1].LID))
		sl := r.field(record, "sl")
		seen[sl] = true
		if sl != r.sl(from, to) || r.field(record, "rate") != 0x87 || r.field(record, "mtu") < 0x84 {
			t.Fatalf("from %s to %s the dump has SL %d, and the SA says\n%s",
				from.Name(), to.Name(), r.sl(from, to), record)
		}
	}
	if len(seen) != 2 {
		t.Errorf("the pairs used SLs %v", seen)
	}
	lid := fmt.Sprint(r.aSwitch.Ports[0].LID)
	sl2vl := r.stock("smpquery", "sl2vl", lid, "2")
	if strings.Count(sl2vl, "| 0| 1| 2| 3| 4| 5| 6| 7| 0| 1|") != len(r.aSwitch.Ports) {
		t.Errorf("SLs do not keep to their VLs from every port:\n%s", sl2vl)
	}
	vlarb := r.stock("smpquery", "vlarb", lid, "2")
	if !strings.Contains(vlarb, "WEIGHT: |0x40|0x40|") {
		t.Errorf("VLs do not get equal turns:\n%s", vlarb)
	}
}

func newTorusRig(t *testing.T) *torusRig {
	folder := t.TempDir()
	r := &torusRig{stockRig: newStockRig(t, folder, shapes.Torus([]int{6, 6}, 1)), sls: map[string]int{}}
	data, dump := filepath.Join(folder, "data"), filepath.Join(folder, "dump")
	serve := r.simulator.Command("fabricctl", "serve", "--umad", "--data", data, "--listen", "127.0.0.1:0")
	started(t, serve, "SUBNET UP")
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
		var sl int
		_, err := fmt.Sscan(line, &guid, &lid, &sl)
		r.check(err)
		r.sls[fmt.Sprint(guid, lid)] = sl
	}
	return r
}

func (r *torusRig) sl(from, to *fabric.Node) int {
	return r.sls[fmt.Sprint(uint64(from.GUID), uint64(to.Ports[1].LID))]
}

// field reads a line such as "sl......0x1".
func (r *torusRig) field(text, name string) int {
	match := regexp.MustCompile(`(?m)^\s*` + name + `:?\.+(\w+)`).FindStringSubmatch(text)
	if match == nil {
		r.Fatalf("there is no %s in\n%s", name, text)
	}
	n, err := strconv.ParseInt(match[1], 0, 0)
	r.check(err)
	return int(n)
}
