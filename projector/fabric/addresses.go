package fabric

import (
	"fmt"

	"github.com/fabricctl/fabricctl/events"
)

// RequireLIDs returns an error that names a port with no LID, or two with the same.
func (t *Topology) RequireLIDs() error {
	holders := map[events.LID]events.End{}
	for _, node := range t.Sorted() {
		for port := range node.Addressed() {
			if !port.LID.Valid() {
				return fmt.Errorf("%s has no LID", t.PortName(port.End))
			}
			if other, taken := holders[port.LID]; taken {
				return fmt.Errorf("%s and %s both have LID %d", t.PortName(other), t.PortName(port.End), port.LID)
			}
			holders[port.LID] = port.End
		}
	}
	return nil
}
