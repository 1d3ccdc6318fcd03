package api

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestAHostsNameStandsForItsAdaptersAndNoOthers(t *testing.T) {
	state := projector.NewState()
	state.Topology = shapes.Tree2(2, 2, 4, 1)
	hosts := slices.DeleteFunc(state.Topology.Sorted(), func(n *fabric.Node) bool { return !n.IsHost() })
	names := []string{"gpu1.a.example mlx5_0", "gpu1.b.example mlx5_0", "gpu2", "gpu2 mlx5_1", "gpu3", "7 mlx5_0"}
	for i, name := range names {
		hosts[i].Description = name
	}
	hosts[4].Alias, hosts[6].Ports[1].LID, hosts[7].Ports[1].LID = "guest", 7, 8
	finder := hostFinder{state: state, known: state.Topology}
	for word, meant := range map[string][]int{
		"gpu1.a.example": {0}, "GPU1.B.example": {1}, "gpu1": nil, "gpu1.c.example": nil,
		"gpu2": {2, 3}, "gpu2.a.example": {2, 3}, "gpu2 mlx5_1": {3},
		"guest": {4}, "gpu3": nil, "7": {5}, "8": nil,
	} {
		var want []events.GUID
		for _, i := range meant {
			want = append(want, hosts[i].Ports[1].GUID)
		}
		got, err := finder.ports(word, false)
		if !slices.Equal(got, want) || (err != nil) != (meant == nil) {
			t.Errorf("%s stands for %v, not %v: %v", word, got, want, err)
		}
	}
}
