package sim

import "github.com/fabricctl/fabricctl/events"

// SetNames lets places be given by the names of a node name map. The devices keep their own descriptions.
func (f *Fabric) SetNames(names []events.NodeName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cabling.Rename(names)
}
