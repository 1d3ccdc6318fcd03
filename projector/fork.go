package projector

import (
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Clone returns a copy of a state that is folded on by itself.
func Clone(s *State) *State {
	clone := new(OwnLFTs).Fork(s)
	for guid, lft := range clone.LFTs {
		clone.LFTs[guid] = slices.Clone(lft)
	}
	return clone
}

// OwnLFTs are the switches whose LFTs a state shares with nothing. The fold writes in place, so it must copy any
// other first.
type OwnLFTs map[events.GUID]bool

// Fork returns a copy of a state that shares all its LFTs, so that none is either's own. One of them may be folded on.
func (own *OwnLFTs) Fork(s *State) *State {
	*own = OwnLFTs{}
	fork := new(State)
	copyValue(reflect.ValueOf(fork).Elem(), reflect.ValueOf(s).Elem())
	indexPartitions(&fork.Intent)
	return fork
}

// Prepare copies the shared LFTs that the next event writes, unless a pool is about to.
func (own OwnLFTs) Prepare(s *State, event events.Event) {
	if s.pool != nil {
		return
	}
	for _, change := range s.LFTChanges(event) {
		if !own[change.Switch] {
			s.LFTs[change.Switch], own[change.Switch] = slices.Clone(s.LFTs[change.Switch]), true
		}
	}
}

// copyValue copies what a snapshot would hold, which is the exported fields, so it need not change with the state.
func copyValue(to, from reflect.Value) {
	kind := from.Kind()
	switch {
	case isShared(from.Type()):
		to.Set(from)
	case kind == reflect.Struct:
		for i := range from.NumField() {
			if to.Field(i).CanSet() {
				copyValue(to.Field(i), from.Field(i))
			}
		}
	case kind == reflect.Array:
		copyItems(to, from)
	case from.IsNil():
		to.SetZero()
	case kind == reflect.Slice:
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
		copyItems(to, from)
	case kind == reflect.Map:
		copyMap(to, from)
	case from.Type() == reflect.TypeFor[*fabric.Node](): // the most numerous by far
		to.Set(reflect.ValueOf(from.Interface().(*fabric.Node).Clone()))
	default:
		to.Set(reflect.New(from.Type().Elem()))
		copyValue(to.Elem(), from.Elem())
	}
}

func copyItems(to, from reflect.Value) {
	if isShared(from.Type().Elem()) {
		reflect.Copy(to, from)
		return
	}
	for i := range from.Len() {
		copyValue(to.Index(i), from.Index(i))
	}
}

func copyMap(to, from reflect.Value) {
	to.Set(reflect.MakeMapWithSize(from.Type(), from.Len()))
	key, item := reflect.New(from.Type().Key()).Elem(), reflect.New(from.Type().Elem()).Elem()
	shared := isShared(item.Type())
	for entries := from.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		if shared {
			item.SetIterValue(entries)
		} else {
			copyValue(item, entries.Value())
		}
		to.SetMapIndex(key, item)
	}
}

var sharedTypes sync.Map // the answers of isShared

// isShared says whether a fork takes a value by assignment: it refers to nothing that the fold changes, or is an LFT.
func isShared(t reflect.Type) bool {
	if known, found := sharedTypes.Load(t); found {
		return known.(bool)
	}
	shared := true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		shared = t == reflect.TypeFor[fabric.LFT]() || t == reflect.TypeFor[*events.Plan]()
	case reflect.Array:
		shared = isShared(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			shared = shared && isShared(field.Type)
		}
		shared = shared || t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[netip.Addr]()
	}
	sharedTypes.Store(t, shared)
	return shared
}
