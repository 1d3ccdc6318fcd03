package router_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router"
)

// A router that reads only the switches at which hosts came and went leaves nothing for one that reads every member.
func TestTreesFollowHostsThatComeAndGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, hosts := groupWorld(t, shapes.Tree2(3, 2, 3, 1))
		w.Feed(joining(broadcast, hosts...))
		settleTrees(w)
		joins := rapid.SampledFrom([]events.JoinState{0, events.FullMember, events.FullMember, events.SendOnly})
		for range 12 {
			for _, host := range rapid.SliceOfN(rapid.SampledFrom(hosts), 1, 3).Draw(t, "hosts") {
				present := w.State().Topology.Port(host) != nil
				if !present || host != w.whole.Origin && rapid.Bool().Draw(t, "leaves") {
					w.set(present, w.at(host.Node.String())...)
					w.Play(w.Decide())
					continue
				}
				change := events.Membership{MGID: broadcast, PortID: host, Join: joins.Draw(t, "join")}
				w.Feed(&events.Memberships{Changes: []events.Membership{change}})
			}
			settleTrees(w)
			requireBroadcast(w)
			left, _ := router.New(cloneState(w.State())).Next(w.State().Time)
			if left != nil {
				t.Fatalf("a router that has just started decides %+v", left)
			}
		}
	})
}
