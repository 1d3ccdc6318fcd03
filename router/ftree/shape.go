package ftree

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/router/engine"
)

// Recognise says whether the fabric is a tree. In a tree most cables between switches
// have an end that is no leaf; in a mesh, a torus or a random graph nearly every switch is one.
func (fatTree) Recognise(g *fabric.Graph) engine.Match {
	isLeaf := make([]bool, len(g.Switches))
	all := leaves(g)
	for _, leaf := range all {
		isLeaf[leaf] = true
	}
	ends, sideways := 0, 0
	for s, v := range g.Switches {
		ends += len(v.Links)
		for _, link := range v.Links {
			if isLeaf[s] && isLeaf[link.To] {
				sideways++
			}
		}
	}
	facts := fmt.Sprintf("%d of %d switches are leaves, and %d of %d cables between switches join two leaves",
		len(all), len(g.Switches), sideways/2, ends/2)
	if len(all) <= 2 || 2*sideways < ends {
		return engine.Match{Fit: engine.Likely, Why: "a tree: " + facts}
	}
	return engine.Match{Why: "not a tree: " + facts}
}

// leaves returns the switches with more than half as many servers as the median server's switch has.
func leaves(g *fabric.Graph) []fabric.Switch {
	var company []int // for each server, how many its switch has
	for s := range g.Switches {
		servers := g.Switches[s].Servers()
		for range servers {
			company = append(company, servers)
		}
	}
	slices.Sort(company)
	var found []fabric.Switch
	for s := range g.Switches {
		if len(company) > 0 && 2*g.Switches[s].Servers() > company[len(company)/2] {
			found = append(found, fabric.Switch(s))
		}
	}
	return found
}
