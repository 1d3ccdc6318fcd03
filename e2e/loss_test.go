package e2e

import (
	"testing"

	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestAFifthOfAllPacketsLost(t *testing.T) {
	t.Parallel()
	o := newOrdeal(t, shapes.Tree3(4, 3))
	// Every node drops at this rate, both ways, so that far more than a fifth of the round trips fail.
	lose := func(percent string) {
		for _, node := range o.ibsim.Topology.Sorted() {
			o.check(o.ibsim.Type(must(o.ibsim.Line("Error", node.GUID.String())) + " " + percent))
		}
	}
	lose("20")
	o.server = o.launch("host00000", o.serveArgs("--umad", "--sweep", "1s", "--metrics", "127.0.0.1:0")...)
	metrics := metricsOf(o.server)
	must(o.server.Await("SUBNET UP"))
	log, hangUp := o.ownLog()
	defer hangUp()
	defer o.witness(log)()
	o.await(o.healed)
	for range 4 {
		o.stir()
		t.Logf("healed in %v", o.await(o.healed))
	}
	lost := metrics("fabricctl_requests_lost_total") / metrics("fabricctl_requests_total")
	t.Logf("%.0f%% of the requests got no answer", 100*lost)
	if lost < 0.18 {
		t.Error("that is too few")
	}
	lose("0") // for the stock tools
	o.await(o.truthful)
	if status := o.state.Status(); status.Hosts != 36 {
		t.Errorf("it came up as %+v", status)
	}
}
