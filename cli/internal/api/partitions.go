package api

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/router/whatif"
)

var (
	// Partitions lists the partitions with their ports.
	Partitions = query("partitions", partitions)
	// Memberships lists the partitions of one node's ports.
	Memberships = query("memberships", memberships)
	// PartitionsConf writes the partitions that are in force as OpenSM's partitions.conf.
	PartitionsConf = query("partitions.conf", partitionsConf)
)

// PartitionsRequest names a moment, and may give partitions to try in the place of the log's.
type PartitionsRequest struct {
	At    projector.When      `json:"at,omitzero"`
	Trial *[]events.Partition `json:"trial,omitzero"`
}

func (r PartitionsRequest) state(ctx context.Context, s *Service) (*projector.State, error) {
	state, err := s.fabricAt(ctx, r.At)
	switch {
	case err != nil:
		return nil, err
	case r.Trial != nil:
		config := events.Config{Partitions: *r.Trial}
		return projector.WithConfig(state, config), state.PartitionEdits.Conflict(&config)
	case state.Config.Observe:
		Notify(ctx, "these are the configured partitions; the manager that is observed may have written others")
	}
	return state, nil
}

func partitions(ctx context.Context, s *Service, r PartitionsRequest) ([]projector.PartitionPorts, error) {
	state, err := r.state(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, line := range projector.Overrides(&state.Intent) {
		Notify(ctx, line)
	}
	var strays []string
	for _, stray := range projector.Strays(state) {
		strays = append(strays, fmt.Sprint(whatif.HostOf(state, stray.PortID, stray.GUID), " ", stray.Lost))
	}
	if len(strays) > 0 {
		Notify(ctx, "out of reach, and still holding PKeys that they have lost: "+Some(strays))
	}
	return projector.PortsByPartition(state), nil
}

// PartitionsFile is the answer of PartitionsConf.
type PartitionsFile struct {
	Text string `json:"text"`
}

func partitionsConf(ctx context.Context, s *Service, r PartitionsRequest) (PartitionsFile, error) {
	state, err := r.state(ctx, s)
	if err != nil {
		return PartitionsFile{}, err
	}
	known, err := s.Projection.Known(ctx)
	if err != nil {
		return PartitionsFile{}, err
	}
	var text strings.Builder
	err = formats.WritePartitions(&text, state.Partitions(), known)
	return PartitionsFile{text.String()}, err
}

// MembershipsRequest also names the node.
type MembershipsRequest struct {
	PartitionsRequest
	Node string `json:"node"`
}

// A Membership is one port's in one partition.
type Membership struct {
	Port events.Port `json:"port"`
	GUID events.GUID `json:"guid"`
	Name string      `json:"name"`
	PKey events.PKey `json:"key"`
	Full bool        `json:"full"`
}

func memberships(ctx context.Context, s *Service, r MembershipsRequest) ([]Membership, error) {
	state, err := r.state(ctx, s)
	if err != nil {
		return nil, err
	}
	node, err := state.Topology.Find(r.Node)
	if err != nil {
		return nil, err
	}
	list, all := []Membership{}, projector.PortsByPartition(state)
	for port := range node.Addressed() {
		for _, partition := range all {
			full := slices.Contains(partition.Full, port.PortID)
			if full || slices.Contains(partition.Limited, port.PortID) {
				list = append(list, Membership{port.Port, port.GUID, partition.Name, partition.Key, full})
			}
		}
	}
	return list, nil
}
