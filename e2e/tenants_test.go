package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// TestTenantsEqualOpenSMs changes partitions by commands, and gives OpenSM on a twin of the fabric the file that is
// then printed.
func TestTenantsEqualOpenSMs(t *testing.T) {
	t.Parallel()
	r, data := newRecordsRig(t, t.TempDir()), "--data="+t.TempDir()
	command := r.simulator.Command("fabricctl", "serve", "--umad", data, "--listen", "127.0.0.1:0",
		"--partitions", r.partitions)
	command.Env = append(command.Env, "SIM_HOST=host00000")
	started(t, command, "SUBNET UP")
	for _, line := range []string{
		"add green host[00001,00003] --pkey 0x33 --mtu 1024 --rate 2", "add green host00002 --limited",
		"add wide ALL_CAS --no-ipoib --pkey 0x34", "remove wide host00001", "remove red host00002",
		"add red host00003", "remove blue", "add empty host00001", "remove empty host00001",
	} {
		exits(t, 0, append(strings.Fields("partition "+line), data)...)
	}
	ours := r.askOfTenants()
	printed, _ := exits(t, 0, "partitions", "--conf", data)

	r = newRecordsRig(t, t.TempDir())
	r.check(os.WriteFile(r.partitions, []byte(printed), 0o600))
	openSM := must(r.simulator.OpenSM("host00000", "-P", r.partitions))
	t.Cleanup(openSM.Kill)
	must(openSM.Await("SUBNET UP"))
	for i, want := range r.askOfTenants() {
		if ours[i] != want {
			t.Errorf("OpenSM: %s\nfabricctl: %s", want, ours[i])
		}
	}
	for _, text := range []string{"0x0033", "0x8034", "pkey....................0x8033", "mtu.....................0x83"} {
		if !strings.Contains(strings.Join(ours, ""), text) {
			t.Errorf("no answer has %q", text)
		}
	}
	t.Logf("%d answers were compared", len(ours))
}

// askOfTenants leaves out LIDs, MLIDs and the order of PKeys, which follow from each manager's past.
func (r *recordsRig) askOfTenants() []string {
	topology := r.discover()
	for host := range 4 {
		port := must(topology.Find(hostName(host))).Ports[1]
		leaf := topology.Nodes[port.Peer.Node].Ports[0].LID
		for _, at := range []string{fmt.Sprint(port.LID, " 1"), fmt.Sprint(leaf, " ", port.Peer.Port)} {
			keys := strings.Fields(r.stock(strings.Fields("smpquery pkeys " + at)...))
			keys = slices.DeleteFunc(keys, func(word string) bool { return word == "0x0000" || !strings.HasPrefix(word, "0x") })
			r.answers = append(r.answers, fmt.Sprint(hostName(host), slices.Sorted(slices.Values(keys))))
		}
	}
	for _, key := range []events.PKey{0x8010, 0x8033, 0x8034, 0x8200} {
		for _, pair := range [][2]int{{1, 2}, {1, 3}, {2, 3}} {
			from, to := r.gid(pair[0]), r.gid(pair[1])
			r.saquery(pair[0], "-p --sgid %s --dgid %s --pkey %v", gidText(from), gidText(to), key)
		}
		r.saquery(3, "MCMR --mgid %v", key.Broadcast().MGID)
	}
	for i, answer := range r.answers {
		lines := slices.DeleteFunc(strings.Split(answer, "\n"), func(l string) bool { return strings.Contains(l, "lid....") })
		r.answers[i] = strings.Join(lines, "\n")
	}
	return r.answers
}

func gidText(gid mad.GID) string { return gid.MGID().String() }

// BenchmarkTenant times `partition add` of 64 hosts, from the start of the command to its end.
func BenchmarkTenant(b *testing.B) {
	for _, c := range []struct {
		name       string
		shape      func() *fabric.Topology
		partitions int
	}{
		{"648-hosts", func() *fabric.Topology { return shapes.Tree2(36, 18, 18, 1) }, 1},
		{"3888-hosts", func() *fabric.Topology { return shapes.Tree3(12, 18) }, 1},
		{"3888-hosts-1000-partitions", func() *fabric.Topology { return shapes.Tree3(12, 18) }, 999},
	} {
		b.Run(c.name, func(b *testing.B) {
			run := tenantServer(b, c.shape(), c.partitions)
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				run("partition", "add", "blue", "host[00100-00163]")
				times = append(times, time.Since(began))
				run("partition", "remove", "blue")
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms/add")
		})
	}
}

// tenantServer starts one with so many partitions, among which all hosts are shared, and returns what runs a command.
func tenantServer(b *testing.B, topology *fabric.Topology, partitions int) func(args ...string) {
	folder := b.TempDir()
	rules := []string{"Default=0x7fff, ipoib: ALL, ALL_SWITCHES=full"}
	for key := 1; key < partitions; key++ {
		rules = append(rules, fmt.Sprintf("p%d=%[1]d, ipoib, defmember=full: NONE", key))
	}
	for i, node := range topology.Sorted() {
		if node.IsHost() && partitions > 1 {
			rules[1+i%(partitions-1)] += ", " + node.Ports[1].GUID.String()
		}
	}
	file, cabling, data := filepath.Join(folder, "p.conf"), filepath.Join(folder, "f.topo"), "--data="+folder+"/data"
	succeed(b, os.WriteFile(file, []byte(strings.Join(rules, ";\n")+";\n"), 0o600))
	succeed(b, rig.WriteTopology(cabling, topology))
	serve := []string{"serve", "--sim", cabling, data, "--listen=127.0.0.1:0", "--counters=0", "--partitions", file}
	started(b, exec.Command("fabricctl", serve...), "SUBNET UP")
	return func(args ...string) {
		said, err := exec.Command("fabricctl", append(args, data)...).CombinedOutput()
		if err != nil {
			b.Fatalf("%v: %v\n%s", args, err, said)
		}
	}
}
