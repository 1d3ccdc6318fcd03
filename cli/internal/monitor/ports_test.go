package monitor

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/perfmgr"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// cabled is a projection that knows a fabric.
type cabled struct{ stranded }

func (cabled) Await(_ context.Context, done func(*projector.State) bool) error {
	state := projector.NewState()
	state.Topology = shapes.Tree2(2, 2, 2, 1)
	done(state)
	return nil
}

func TestOnlyTheManagerThatReadsPortsHasTheirMetrics(t *testing.T) {
	for _, observes := range []bool{true, false} {
		m := Manager{
			Bridge: new(hwbridge.Gauges), Observes: observes, Projection: cabled{}, Now: time.Now,
			LogSize:    func(context.Context) (uint64, error) { return 0, errAway },
			LogTrouble: func() error { return nil },
			Faults:     func(*projector.State, time.Time) []faults.Fault { return nil },
		}
		answer := httptest.NewRecorder()
		m.Handler(t.Context()).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		if strings.Contains(answer.Body.String(), "infiniband_switch_uplink_info") != observes {
			t.Errorf("as %s it serves\n%s", checker{Manager: m}.role(), answer.Body)
		}
	}
}

func TestADescriptionCannotBreakALine(t *testing.T) {
	topology := shapes.Tree2(1, 1, 1, 1)
	for _, node := range topology.Nodes {
		node.Description = `a "b" \ c},d`
	}
	var text bytes.Buffer
	parser := expfmt.NewTextParser(model.UTF8Validation)
	written := writePorts(&text, topology, new(perfmgr.Readings))
	families, err := parser.TextToMetricFamilies(&text)
	if err := errors.Join(written, err); err != nil {
		t.Fatal(err)
	}
	if name := families["infiniband_switch_info"].Metric[0].Label[1].GetValue(); name != `a "b" \ c},d` {
		t.Errorf("the switch is called %q", name)
	}
}
