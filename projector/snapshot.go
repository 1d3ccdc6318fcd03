package projector

import (
	"bytes"
	"encoding/gob"
	"errors"
	"maps"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// SnapshotVersion changes whenever State or the fold does, so that older snapshots are thrown away.
const SnapshotVersion = 10

// A snapshot holds LFTs packed, one switch at a time, since all together they can be 160 MB. Gob keeps a whole value
// in memory, so the nodes and the LFTs come first, in pieces, which decoding adds to the same maps.
type snapshot struct {
	Version int // gob would read another version's, and silently drop each field that was renamed
	State   State
	Packed  map[events.GUID]events.Runs
}

// Snapshot returns the state as bytes. They are for caches and queries, and no format to keep.
func (s *State) Snapshot() ([]byte, error) {
	var out bytes.Buffer
	packer, err := zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	encoder := gob.NewEncoder(packer)
	for _, piece := range piecesOf(s) {
		err = errors.Join(err, encoder.Encode(piece))
	}
	err = errors.Join(err, packer.Close())
	return out.Bytes(), err
}

// piecesOf returns snapshots that add up to a state. Only the last has the version.
func piecesOf(s *State) (pieces []*snapshot) {
	const pieceSize = 256
	for guids := range slices.Chunk(slices.Collect(maps.Keys(s.Topology.Nodes)), pieceSize) {
		piece := new(snapshot)
		piece.State.Topology = fabric.NewTopology()
		for _, guid := range guids {
			piece.State.Topology.Nodes[guid] = s.Topology.Nodes[guid]
		}
		pieces = append(pieces, piece)
	}
	for guids := range slices.Chunk(slices.Collect(maps.Keys(s.LFTs)), pieceSize) {
		piece := &snapshot{Packed: map[events.GUID]events.Runs{}}
		for _, guid := range guids {
			if len(s.LFTs[guid]) > 0 {
				piece.Packed[guid] = events.Runs{{Ports: s.LFTs[guid]}}
			}
		}
		pieces = append(pieces, piece)
	}
	rest := &snapshot{Version: SnapshotVersion, State: *s}
	rest.State.Topology, rest.State.LFTs = new(*s.Topology), nil
	rest.State.Topology.Nodes = nil
	return append(pieces, rest)
}

// Restore undoes the Snapshot of this version.
func Restore(packed []byte) (*State, error) {
	unpacker, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	whole, decoder := snapshot{State: *NewState()}, gob.NewDecoder(unpacker)
	for whole.Version == 0 {
		if err := decoder.Decode(&whole); err != nil {
			return nil, err
		}
	}
	if whole.Version != SnapshotVersion {
		return nil, errors.New("another version of fabricctl wrote it")
	}
	for guid, runs := range whole.Packed {
		whole.State.LFTs[guid] = fabric.LFT(runs[0].Ports)
	}
	indexPartitions(&whole.State.Intent)
	return &whole.State, nil
}
