package verify

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// lidHomes is where each LID is, and where it was last. Hosts go on sending to one that has left, on the SLs that led
// to it.
type lidHomes struct {
	now  []fabric.Home // by LID, as in the graph
	last []fabric.Home // by LID: its home now, or when it last had one
}

func newLIDHomes(g *fabric.Graph) lidHomes {
	return lidHomes{slices.Clone(g.Homes), slices.Clone(g.Homes)}
}

// add makes room for one more LID, which has no home.
func (h *lidHomes) add() {
	none := fabric.Home{Switch: fabric.NoSwitch}
	h.now, h.last = append(h.now, none), append(h.last, none)
}

// move says whether a LID has come to another switch than its last.
func (h *lidHomes) move(lid events.LID, home fabric.Home) (otherSwitch bool) {
	h.now[lid] = home
	if home.Switch == fabric.NoSwitch {
		return false
	}
	otherSwitch, h.last[lid] = h.last[lid].Switch != home.Switch, home
	return otherSwitch
}

func (h *lidHomes) renumber(to fabric.Numbers) {
	for lid := range h.now {
		h.now[lid], h.last[lid] = to.Home(h.now[lid]), to.Home(h.last[lid])
	}
}

// pathSLs spreads the SLs between switches over the LIDs.
func (h *lidHomes) pathSLs(sls fabric.SLs, w *wiring, held fabric.Routes) PathSLs {
	if sls == nil {
		return nil
	}
	for lid, home := range h.last {
		if home.Switch == fabric.NoSwitch {
			h.last[lid] = formerHome(w, held, events.LID(lid))
		}
	}
	return pathSLsTo(h.last, sls)
}

// formerHome tells from the LFTs where a LID was before the gate's time.
func formerHome(w *wiring, held fabric.Routes, lid events.LID) fabric.Home {
	for s := range fabric.Switch(len(held)) {
		if port := held[s][lid]; port != events.NoRoute && w.next(s, port) == fabric.NoSwitch {
			return fabric.Home{Switch: s, Port: port}
		}
	}
	return fabric.Home{Switch: fabric.NoSwitch}
}
