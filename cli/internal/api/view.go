package api

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/drawing"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/router"
	"github.com/fabricctl/fabricctl/router/lash"
)

// A view is what every screen of the console needs of one moment. It has no state, so it is small, and many are kept
// for those who go back and forth in time. Nothing in it may be changed.
type view struct {
	status  projector.Status
	summary faults.Summary
	brief   BriefFaultsResult
	marks   map[events.PortID]drawing.Mark

	ethernetMarks drawing.EthernetMarks

	infiniBand, ethernet *scene // nil if none was known
}

// A scene is a fabric's layout, with its faults.
type scene struct {
	layout  *drawing.Layout
	overlay drawing.Overlay
}

func (v *view) asOf() AsOf { return v.brief.AsOf }

// wholeOf returns a state's topology with all that was lost put back.
func wholeOf(state *projector.State) *fabric.Topology {
	return state.Troubles.Lost.Restored(state.LastKnown())
}

func (s *Service) newView(state *projector.State, now time.Time) *view {
	found, whole := faults.Find(faults.Live(state, now)), wholeOf(state)
	v := &view{status: router.Status(state), summary: faults.Summarise(found), marks: marksOf(state, whole, found)}
	v.brief = faultsInBrief(state, faults.Open(found))
	if state.LastObservation() > 0 {
		v.infiniBand = &scene{s.layoutOf(whole), overlayOf(whole, v.marks)}
	}
	if !state.Ethernet.Empty() {
		inventory := projector.EthernetInventory(state)
		v.ethernetMarks = ethernetMarksOf(found)
		v.ethernet = &scene{drawing.OfEthernet(inventory), v.ethernetMarks.Overlay(inventory)}
	}
	return v
}

// A recent keeps the last few values that were made. The zero recent is ready.
type recent[Key comparable, Value any] struct {
	mu     sync.Mutex
	keys   []Key
	values []Value
}

func (r *recent[Key, Value]) get(key Key, create func() (Value, error)) (Value, error) {
	const most = 32
	r.mu.Lock()
	defer r.mu.Unlock()
	if at := slices.Index(r.keys, key); at >= 0 {
		return r.values[at], nil
	}
	value, err := create()
	if err == nil {
		old := max(0, len(r.keys)+1-most)
		r.keys, r.values = append(slices.Delete(r.keys, 0, old), key), append(slices.Delete(r.values, 0, old), value)
	}
	return value, err
}

// A viewKey has the clock, since faults end by it.
type viewKey struct {
	seq     events.Seq
	clock   int64
	present bool // a past time can equal its clock
}

// viewAt may return a view in which the fabric had not been read.
func (s *Service) viewAt(ctx context.Context, at projector.When) (*view, error) {
	const freshFor = 5 * time.Second
	key, now := viewKey{seq: at.Seq}, time.Now()
	if !at.Time.IsZero() && at.Time.Before(now) {
		now = at.Time
	}
	if at.Seq == 0 {
		last, err := s.Log.Last(ctx)
		if err != nil {
			return nil, err
		}
		key = viewKey{seq: last, clock: now.UnixNano()}
	}
	if at == (projector.When{}) {
		key.clock, key.present = now.Truncate(freshFor).UnixNano(), true
	}
	return s.views.get(key, func() (v *view, err error) {
		err = s.Projection.Read(ctx, at, func(state *projector.State) {
			if s.Manager == nil || at.Seq != 0 { // nobody watched the cables after a log's end
				now = state.Time
			}
			v = s.newView(state, now)
		})
		return v, err
	})
}

// fabricViewAt refuses a moment at which neither InfiniBand nor Ethernet was known.
func (s *Service) fabricViewAt(ctx context.Context, at projector.When) (*view, error) {
	v, err := s.viewAt(ctx, at)
	switch {
	case err != nil || v.infiniBand != nil || v.ethernet != nil:
		return v, err
	case at == projector.When{}:
		return nil, errors.New("no bridge has reported a switch or a host yet")
	}
	return nil, Unread(ctx, s.Log)
}

// readWhole shows a function the state of a moment, and its topology with all that was lost. It may keep neither.
func (s *Service) readWhole(
	ctx context.Context, at projector.When, read func(*projector.State, *fabric.Topology),
) error {
	return s.Projection.Read(ctx, at, func(state *projector.State) {
		read(state, wholeOf(state))
	})
}

var cablingSeed = maphash.MakeSeed()

// layoutOf lays a fabric out only when its cabling or its names differ from those seen lately.
func (s *Service) layoutOf(whole *fabric.Topology) *drawing.Layout {
	var sum uint64
	for guid, node := range whole.Nodes {
		if !node.IsSwitch() {
			continue
		}
		own := maphash.Comparable(cablingSeed, [2]string{node.Alias, node.Description}) + uint64(guid)
		for i := range node.Ports {
			own = maphash.Comparable(cablingSeed, [2]uint64{own, uint64(node.Ports[i].Peer.Node)})
		}
		sum += own
	}
	layout, _ := s.layouts.get(sum, func() (*drawing.Layout, error) {
		return drawing.OfInfiniBand(whole, lash.Points), nil
	})
	return layout
}
