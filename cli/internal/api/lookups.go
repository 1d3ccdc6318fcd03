package api

import (
	"context"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

var (
	// Moment finds the last event at a time.
	Moment = query("moment", moment)
	// Config returns the settings that the log has.
	Config = query("config", config)
	// Names lists the name of every node that the fabric ever had.
	Names = query("names", names)
	// Nodes finds the nodes, present or past, and the Ethernet devices that some names stand for.
	Nodes = query("nodes", nodes)

	// Checkpoint is not among the Endpoints, since it answers no question. It spares a process that folds the log
	// itself, as a bridge does, from starting at the first event.
	Checkpoint = define("state", Query, checkpoint)
)

// AtRequest names a moment. The zero value means now.
type AtRequest struct {
	At projector.When `json:"at,omitzero"`
}

func moment(ctx context.Context, s *Service, r AtRequest) (at AsOf, err error) {
	err = s.Projection.Read(ctx, r.At, func(state *projector.State) { at = asOf(state) })
	return at, err
}

func config(ctx context.Context, s *Service, r AtRequest) (then events.Config, err error) {
	err = s.Projection.Read(ctx, r.At, func(state *projector.State) { then = state.Config })
	return then, err
}

func names(ctx context.Context, s *Service, r AtRequest) ([]string, error) {
	known, err := knownAt(ctx, s, r.At)
	if err != nil {
		return nil, err
	}
	list := []string{}
	for _, node := range known.Sorted() {
		list = append(list, node.Name())
	}
	return list, nil
}

// knownAt returns the nodes of a moment, or with none those of all times.
func knownAt(ctx context.Context, s *Service, at projector.When) (*fabric.Topology, error) {
	if at == (projector.When{}) {
		return s.Projection.Known(ctx)
	}
	state, err := s.Projection.At(ctx, at)
	if err != nil {
		return nil, err
	}
	return wholeOf(state), nil
}

// NodesRequest has names, GUIDs or LIDs.
type NodesRequest struct {
	Names []string       `json:"names"`
	At    projector.When `json:"at,omitzero"`
}

// NodesResult is the answer of Nodes.
type NodesResult struct {
	GUIDs   []events.GUID      `json:"guids"`
	Devices ethernet.Directory `json:"devices"`
}

func nodes(ctx context.Context, s *Service, r NodesRequest) (NodesResult, error) {
	found := NodesResult{[]events.GUID{}, ethernet.Directory{}}
	known, err := knownAt(ctx, s, r.At)
	if err != nil {
		return found, err
	}
	directory, err := s.Projection.Devices(ctx)
	if err != nil {
		return found, err
	}
	for _, name := range r.Names {
		ports, err := known.PortIDs(name)
		device, addresses, isDevice := directory.Find(name)
		if isDevice {
			found.Devices[device] = addresses
		} else if err != nil {
			return found, err
		}
		for _, port := range ports {
			found.GUIDs = append(found.GUIDs, port.Node)
		}
	}
	return found, nil
}

// A Snapshot is a packed state, which only a program with the same projector.SnapshotVersion can restore.
type Snapshot struct {
	Version int    `json:"version"`
	Packed  []byte `json:"snapshot"`
}

func checkpoint(ctx context.Context, s *Service, at projector.When) (Snapshot, error) {
	state, err := s.Projection.At(ctx, at)
	if err != nil {
		return Snapshot{}, err
	}
	packed, err := state.Snapshot()
	return Snapshot{projector.SnapshotVersion, packed}, err
}
