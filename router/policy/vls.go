package policy

import "github.com/fabricctl/fabricctl/projector/fabric"

// LinkVLs returns the fewest data VLs that any link has, or 0 for a topology file, which does not say.
func LinkVLs(t *fabric.Topology) (fewest int) {
	for _, node := range t.Nodes {
		for i := range node.Ports {
			if vls := int(node.Ports[i].Lanes); vls > 0 && (fewest == 0 || vls < fewest) {
				fewest = vls
			}
		}
	}
	return fewest
}
