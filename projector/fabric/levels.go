package fabric

// Levels returns each switch's distance from the leaves, given how many hosts each has. A leaf has hosts, and at
// most half of its cables lead to switches with more, since a spine may have a few hosts too.
func Levels(g *Graph, hosts []int) []int32 {
	var leaves []Switch
	for s, v := range g.Switches {
		busier := 0
		for _, link := range v.Links {
			if hosts[link.To] > hosts[s] {
				busier++
			}
		}
		if hosts[s] > 0 && 2*busier <= len(v.Links) {
			leaves = append(leaves, Switch(s))
		}
	}
	return g.Distances(leaves...)
}
