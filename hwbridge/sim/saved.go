package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

const (
	cablingFile = "cabling.json"
	swapsFile   = "swaps.json"
	cutsFile    = "cuts.json"
)

// ErrOtherCabling means that a folder holds a simulated fabric other than the one given.
var ErrOtherCabling = errors.New("holds another simulated fabric")

// Saved is a Fabric whose cabling, swaps and cuts outlive the process.
type Saved struct {
	*Fabric
	folder string
	saving sync.Mutex
	swaps  []Swap
}

// Open resumes the fabric in a folder, or begins one there. With no topology given it takes the folder's,
// or else the log's, or else a small tree.
func Open(folder string, given *fabric.Topology, logged *projector.State) (*Saved, error) {
	s := &Saved{folder: folder}
	cabling, err := s.chooseCabling(given, logged.LastKnown())
	if err != nil {
		return nil, err
	}
	err = s.load(swapsFile, &s.swaps)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, swap := range s.swaps {
		if cabling.Nodes[swap.Old] == nil {
			return nil, fmt.Errorf("%s names a node that the fabric does not have", filepath.Join(folder, swapsFile))
		}
		swap.Recable(cabling)
	}
	s.Fabric, err = New(cabling)
	if err != nil {
		return nil, err
	}
	var cuts []fabric.Cable
	err = s.load(cutsFile, &cuts)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if !hasAll(cabling, cuts) {
		return nil, fmt.Errorf("%s names a cable that the fabric does not have", filepath.Join(folder, cutsFile))
	}
	s.Fabric.SetCut(cuts, true)
	s.Resume(logged.LastKnown(), logged.LFTs)
	s.SetMFTs(logged.Multicast.Trees)
	unknown := fabric.Trees{}
	for _, entry := range logged.Unknown.MFTs {
		unknown.Write(entry)
	}
	s.SetMFTs(unknown)
	return s, nil
}

func (s *Saved) chooseCabling(given, logged *fabric.Topology) (*fabric.Topology, error) {
	var whole events.Observation
	err := s.load(cablingFile, &whole)
	if err == nil {
		saved := fabric.NewTopology()
		saved.Observe(&whole)
		if given != nil && !slices.Equal(cablesOf(given), cablesOf(saved)) {
			return nil, ErrOtherCabling
		}
		return saved, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	const leaves, spines, hosts = 4, 2, 4
	switch {
	case given != nil && !hasAll(given, cablesOf(logged)):
		return nil, ErrOtherCabling
	case len(logged.Nodes) > 0:
		given = cmp.Or(given, logged) // a replayed log
	case given == nil:
		given = WithModels(shapes.Tree2(leaves, spines, hosts, 1))
	}
	return given, s.save(cablingFile, given.Observation())
}

func cablesOf(t *fabric.Topology) (cables []fabric.Cable) {
	for _, node := range t.Sorted() {
		for i := range node.Ports {
			if port := &node.Ports[i]; port.Cabled() && fabric.CableAt(port)[0] == port.PortID {
				cables = append(cables, fabric.CableAt(port))
			}
		}
	}
	return cables
}

func hasAll(t *fabric.Topology, cables []fabric.Cable) bool {
	missing := func(c fabric.Cable) bool { return t.Port(c[0]) == nil || t.Port(c[0]).Peer != c[1] }
	return !slices.ContainsFunc(cables, missing)
}

// SetCut is Fabric.SetCut, once the change is on disk.
func (s *Saved) SetCut(cables []fabric.Cable, cut bool) (changed []fabric.Cable, err error) {
	s.saving.Lock()
	defer s.saving.Unlock()
	cuts := maps.Clone(s.cuts) // only this method changes them
	for _, cable := range cables {
		cuts[cable] = true
		if !cut {
			delete(cuts, cable)
		}
	}
	byFirstPort := func(a, b fabric.Cable) int { return a[0].Compare(b[0]) }
	if err := s.save(cutsFile, slices.SortedFunc(maps.Keys(cuts), byFirstPort)); err != nil {
		return nil, err
	}
	return s.Fabric.SetCut(cables, cut), nil
}

// Swap is Fabric.Swap for a node other than the manager's, and is kept on disk.
func (s *Saved) Swap(name string, guid events.GUID) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	old, err := s.OtherNode(name)
	if err != nil {
		return err
	}
	if guid == 0 || s.nodes[guid] != nil {
		return fmt.Errorf("the new node needs a GUID of its own, and not %v", guid)
	}
	swap := Swap{old.GUID, guid}
	if err := s.save(swapsFile, append(s.swaps, swap)); err != nil {
		return err
	}
	s.swaps = append(s.swaps, swap)
	swap.CarryOut(s.Fabric)
	return s.save(cutsFile, slices.SortedFunc(maps.Keys(s.cuts), fabric.Cable.Compare))
}

func (s *Saved) load(name string, into any) error {
	text, err := os.ReadFile(filepath.Join(s.folder, name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(s.folder, name), err)
	}
	return nil
}

func (s *Saved) save(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return files.WriteBytes(filepath.Join(s.folder, name), files.Private, text)
}
