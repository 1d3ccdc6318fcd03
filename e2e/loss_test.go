package e2e

import (
	"testing"

	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestAFifthOfAllPacketsLost(t *testing.T) {
	t.Parallel()
	s := newIbsimSite(t, shapes.Tree3(4, 3))
	// Every node drops at this rate, both ways, so that far more than a fifth of the round trips fail.
	lose := func(percent string) {
		for _, node := range s.ibsim.Topology.Sorted() {
			s.check(s.ibsim.Type(must(s.ibsim.Line("Error", node.GUID.String())) + " " + percent))
		}
	}
	lose("20")
	s.server = s.launch("host00000", s.serveArgs("--umad", "--sweep", "1s", "--metrics", "127.0.0.1:0")...)
	metrics := metricsOf(s.server)
	must(s.server.Await("SUBNET UP"))
	log, disconnect := s.ownLog()
	defer disconnect()
	defer s.follow(log)()
	s.await(s.healed)
	for range 4 {
		s.changeCable()
		t.Logf("healed in %v", s.await(s.healed))
	}
	lost := metrics("fabricctl_requests_lost_total") / metrics("fabricctl_requests_total")
	t.Logf("%.0f%% of the requests got no answer", 100*lost)
	if lost < 0.18 {
		t.Error("that is too few")
	}
	lose("0") // for the stock tools
	s.await(s.verified)
	if status := s.state.Status(); status.Hosts != 36 {
		t.Errorf("it came up as %+v", status)
	}
}
