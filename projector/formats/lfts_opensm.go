package formats

import (
	"bufio"
	"fmt"
	"io"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// WriteOpenSMLFTs prints LFTs as in OpenSM's opensm-lfts.dump. Each entry names the port that it leads to, so
// `opensm -R file` follows it whichever LID it gives that port. Entries that lead to no port are left out.
func WriteOpenSMLFTs(w io.Writer, t *fabric.Topology, lfts fabric.LFTs) error {
	out, endings := bufio.NewWriterSize(w, largeBuffer), destinations(t)
	var text []byte
	for _, node := range t.Sorted() {
		if !node.IsSwitch() {
			continue
		}
		text = fmt.Appendf(text[:0], "Unicast lids [0-%d] of switch Lid %d guid %v ('%s'):\n",
			len(endings)-1, node.Ports[0].LID, node.GUID, node.Label())
		for lid, port := range lfts[node.GUID] {
			if port <= node.PortCount && lid < len(endings) && endings[lid] != "" {
				text = append(appendEntry(text, events.LID(lid), port), endings[lid]...)
			}
		}
		if _, err := out.Write(fmt.Appendf(text, "%d lids dumped\n", len(endings)-1)); err != nil {
			return err
		}
	}
	return out.Flush()
}

// destinations returns the end of each LID's line.
func destinations(t *fabric.Topology) []string {
	endings := make([]string, highestLID(t)+1)
	for _, node := range t.Sorted() {
		for port := range node.Addressed() {
			for lid := range fabric.HeldLID(port).Aligned().All() {
				endings[lid] = fmt.Sprintf("# portguid %v\n", port.GUID)
			}
		}
	}
	return endings
}
