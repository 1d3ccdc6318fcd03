package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// In these files, %[n]s is the port GUID of host n.
const (
	firstPartitions = `Default=0x7fff, ipoib: ALL, ALL_SWITCHES=full, SELF=full;
tenant=0x8010, defmember=full: %[1]s, %[2]s=limited,
	%[3]s;
low=0x0300: ALL_CAS=limi, %[1]s=both; made-up: %[2]s=full, ALL_SWITCHES; nobody=1: ALL_ROUTERS;
first=0x22, indx0: %[3]s=full; tenant: %[3]s=limited;
`
	morePartitions = "late=0x5: ALL=full; tenant=0x10: %[2]s=full;\n"
)

func TestPartitionTablesEqualOpenSMs(t *testing.T) {
	t.Parallel()
	first := firstPartitions
	for key := range 34 { // into the second block
		first += fmt.Sprintf("many=%d: %%[2]s;\n", 0x1000+key)
	}
	theirs, ours := newPKeysRig(t), newPKeysRig(t)
	for _, text := range []string{first, first + morePartitions} {
		want := theirs.pkeysUnder(theirs.openSM, text)
		if got := ours.pkeysUnder(ours.fabricctl, text); got != want || !strings.Contains(got, "0x8022 ") {
			t.Fatalf("OpenSM wrote\n%s\nand fabricctl\n%s", want, got)
		}
		if got := theirs.pkeysUnder(theirs.fabricctl, text); got != want {
			t.Fatalf("OpenSM wrote\n%s\nand a takeover left\n%s", want, got)
		}
	}
}

// A pkeysRig is a small tree in ibsim.
type pkeysRig struct {
	stockRig
	folder string
}

func newPKeysRig(t *testing.T) *pkeysRig {
	folder := t.TempDir()
	return &pkeysRig{newStockRig(t, folder, shapes.Tree2(2, 1, 2, 1)), folder}
}

func (r *pkeysRig) openSM(file string) (*rig.Process, error) {
	return r.simulator.OpenSM("host00000", "-P", file)
}

func (r *pkeysRig) fabricctl(file string) (*rig.Process, error) {
	data := filepath.Join(r.folder, "data")
	command := r.simulator.Command("fabricctl", "serve", "--umad", "--data", data, "--listen", "127.0.0.1:0",
		"--partitions", file)
	command.Env = append(command.Env, "SIM_HOST=host00000")
	return rig.Start(command)
}

// pkeysUnder runs an SM until the fabric is up, and returns each port's PKeys. ibsim keeps no enforcement bits.
func (r *pkeysRig) pkeysUnder(start func(file string) (*rig.Process, error), text string) string {
	guid := func(name string) string {
		host, err := r.simulator.Topology.Find(name)
		r.check(err)
		return host.Ports[1].GUID.String()
	}
	file := filepath.Join(r.folder, "partitions.conf")
	r.check(os.WriteFile(file, fmt.Appendf(nil, text, guid("host00001"), guid("host00002"), guid("host00003")), 0o600))
	manager, err := start(file)
	r.check(err)
	r.Cleanup(manager.Kill)
	_, err = manager.Await("SUBNET UP")
	r.check(err)
	r.check(manager.Stop())
	topology := r.discover()
	var all strings.Builder
	for _, node := range topology.Sorted() {
		for own := range node.Addressed() {
			for _, port := range node.Ports {
				if lid, number := fmt.Sprint(own.LID), fmt.Sprint(port.Port); port.Cabled() || port == *own {
					fmt.Fprintln(&all, topology.PortName(port.PortID), r.stock("smpquery", "pkeys", lid, number))
				}
			}
		}
	}
	return all.String()
}
