package lids

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// AssignTo returns what Assign would, if all but some nodes hold the LIDs on record and no setting has changed since
// those were given for LFTs of this size. It returns nil if the nodes may need LIDs that another port has a claim to.
func AssignTo(s *projector.State, nodes []*fabric.Node, lftSize int) *Allocation {
	a := &Allocation{state: s, ranges: map[events.PortID]fabric.Range{}, partial: true, LFTSize: lftSize}
	for _, node := range nodes {
		if node.IsSwitch() && node.Capacity > 0 && node.Capacity < lftSize {
			return nil
		}
		for port := range node.Addressed() {
			if s.DecidedLID(port).LID == 0 {
				a.ports = append(a.ports, port)
			}
		}
	}
	if len(a.ports) > 0 && !a.numberNewPorts() {
		return nil
	}
	for _, node := range nodes {
		for port := range node.Addressed() {
			if port.LID != 0 && fabric.HeldLID(port) != a.Of(port) {
				return nil // the note on that names the port that has them
			}
		}
	}
	return a
}

// numberNewPorts says whether there was room for them without a doubt.
func (a *Allocation) numberNewPorts() bool {
	s := a.state
	if len(s.Config.LIDs) > 0 {
		return false
	}
	a.LFTSize = smallestLFT(s.Topology)
	a.space = make(fabric.Space, a.LFTSize)
	free := a.LFTSize - 1
	for _, known := range s.LIDs {
		lids := fabric.Range{LID: known.LID, LMC: known.LMC}
		a.space.Take(lids)
		free -= lids.Len()
	}
	widest := slices.MaxFunc(a.ports, func(x, y *events.PortStatus) int { return int(x.LMC) - int(y.LMC) })
	if free < len(a.ports)<<min(max(s.Config.LMC, widest.LMC), fabric.MaxLMC) {
		return false
	}
	sortByHome(a.ports)
	err := a.numberUnclaimed()
	a.noteLMC()
	return err == nil
}
