package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// suggest prints commands to try on the built-in fabric.
func suggest(c *call, state *projector.State, console string) {
	status, place, program := state.Status(), quoted(someCable(state.Topology)), programName()
	if (c.Data != defaultData() || hasMachineConfig()) && string(c.Data) != os.Getenv("FABRICCTL_DATA") {
		program += " --data " + quoted(string(c.Data))
	}
	fmt.Fprintf(c.log, "\nThe built-in fabric is running, with %s and %s. In another terminal, try:\n\n",
		counted(status.Hosts, "host", "hosts"), counted(status.Switches, "switch", "switches"))
	table := tabwriter.NewWriter(c.log, 0, 0, 3, ' ', 0)
	for _, line := range []string{
		"status\t# what is there",
		"sim cut " + place + " --wait\t# break a cable, and see it healed",
		"incidents\t# who was cut off, and for how long",
		"events\t# the trap, the reading, the plan and its waves",
		"sim restore " + place + " --wait\t# plug it back in",
		"dump now\t# write now.topo and now.lfts",
	} {
		fmt.Fprintf(table, "  %s %s\n", program, line)
	}
	fmt.Fprintln(table)
	table.Flush()
	if console != "" {
		fmt.Fprintf(c.log, "Watch it in the console. This link signs you in once:\n\n  %s\n\n", console)
	}
}

// someCable returns the place of a cable, between two switches if there is one.
func someCable(t *fabric.Topology) string {
	found := t.Origin
	for _, node := range t.Sorted() {
		for _, port := range node.Ports {
			if node.IsSwitch() && port.Cabled() && t.Nodes[port.Peer.Node].IsSwitch() && found == t.Origin {
				found = port.PortID
			}
		}
	}
	if _, err := t.Cables(t.PortName(found)); err != nil {
		return found.String() // the name is not unique
	}
	return t.PortName(found)
}

// programName returns what to type to run this program again.
func programName() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "go run ./cli/fabricctl"
	}
	found, err := exec.LookPath(filepath.Base(os.Args[0]))
	if err == nil && found == os.Args[0] {
		return filepath.Base(found)
	}
	return quoted(os.Args[0])
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func quoted(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
