package api

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/shapes"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// A routedTree is a projection with one state and no index, so a query that needs more panics.
type routedTree struct {
	Projection
	onRead func()
}

func (r routedTree) At(context.Context, projector.When) (*projector.State, error) {
	rehearsal := whatif.Rehearse(shapes.Tree2(2, 2, 2, 1), events.Config{Engine: events.Auto})
	_, err := rehearsal.Settle()
	if r.onRead != nil {
		r.onRead()
	}
	return rehearsal.State(), err
}

func (r routedTree) Read(ctx context.Context, at projector.When, read func(*projector.State)) error {
	state, err := r.At(ctx, at)
	read(state)
	return err
}

func TestEveryEndpointIsUniqueAndRefusesAnUnknownField(t *testing.T) {
	service, seen := &Service{Manager: &Manager{}}, map[string]bool{}
	for _, endpoint := range Endpoints {
		name := fmt.Sprint(endpoint.Kind, endpoint.Name)
		_, err := service.Call(t.Context(), endpoint, []byte(`{"undo":true}`))
		if seen[name] || err == nil || !strings.Contains(err.Error(), `unknown field "undo"`) {
			t.Errorf("%s is listed twice, or answers with %v", endpoint.Name, err)
		}
		seen[name] = true
	}
}

func TestACommandNeedsAManager(t *testing.T) {
	_, err := Drain.Call(t.Context(), &Service{Projection: routedTree{}}, DrainRequest{})
	if err != errNoManager {
		t.Errorf("got %v", err)
	}
}

func TestABugInAMethodFailsOnlyThatCall(t *testing.T) {
	_, err := Names.Call(t.Context(), &Service{Projection: routedTree{}}, AtRequest{})
	if !IsFault(err) || !strings.Contains(err.Error(), "a bug in names") {
		t.Errorf("got %v", err)
	}
}

func TestAPreviewEndsWithItsCaller(t *testing.T) {
	request := WhatIfRequest{Places: []string{"spine0"}}
	result, err := WhatIf.Call(t.Context(), &Service{Projection: routedTree{}}, request)
	if err != nil || result.Affected == 0 {
		t.Errorf("got %+v: %v", result, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err = WhatIf.Call(ctx, &Service{Projection: routedTree{onRead: cancel}}, request)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("without its caller it gives %v", err)
	}
}

func TestAPreviewNamesTheHostsThatAreCutOffWhereverTheManagerIs(t *testing.T) {
	for places, want := range map[string]string{
		"leaf0": "host[00000-00001]", "leaf1": "host[00002-00003]", "host00000": "host00000", "spine0": "",
		"spine0 spine1": "host[00002-00003]", "host00000 leaf0:3 leaf0:4": "host[00000-00001]",
	} {
		request := WhatIfRequest{Places: strings.Fields(places)}
		result, err := WhatIf.Call(t.Context(), &Service{Projection: routedTree{}}, request)
		if err != nil || result.Hosts.List != want {
			t.Errorf("%s cuts off %q, and not %q: %v", places, result.Hosts.List, want, err)
		}
	}
}

func TestPreviewsWaitOnlyForEachOther(t *testing.T) {
	service := &Service{Projection: routedTree{}, Manager: &Manager{}}
	for range mostCostly {
		if _, err := service.beginPreview(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	hosts, err := Hosts.Call(t.Context(), service, ListRequest{})
	if err != nil || len(hosts) != 4 {
		t.Errorf("beside the previews there are %d hosts: %v", len(hosts), err)
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := service.beginPreview(gone); err == nil {
		t.Error("one preview too many began")
	}
}

func TestABurstOfOneQueryWaitsAndDelaysNoOther(t *testing.T) {
	service := &Service{Manager: &Manager{}, Projection: routedTree{}}
	for range mostPerQuery {
		if _, err := service.beginCall(t.Context(), Hosts.Endpoint); err != nil {
			t.Fatal(err)
		}
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Hosts.Call(gone, service, ListRequest{}); !errors.Is(err, context.Canceled) {
		t.Errorf("one more did not wait: %v", err)
	}
	if _, err := Links.Call(t.Context(), service, LinksRequest{}); err != nil {
		t.Errorf("another query gives %v", err)
	}
}
