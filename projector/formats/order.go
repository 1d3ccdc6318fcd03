package formats

import (
	"bufio"
	"fmt"
	"io"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// WriteOrder prints the LID and description of each host port, as in OpenSM's opensm-ftree-ca-order.dump.
func WriteOrder(w io.Writer, t *fabric.Topology, hosts []events.PortID) error {
	out := bufio.NewWriter(w)
	for _, id := range hosts {
		port := t.Port(id)
		if port == nil || !port.LID.Valid() {
			return fmt.Errorf("%s is in the host order but has no LID", t.PortName(id))
		}
		fmt.Fprintf(out, "0x%04x\t%s\n", port.LID, t.Nodes[id.Node].Label())
	}
	return out.Flush()
}
