package projector

import (
	"bytes"
	"encoding/gob"
	"errors"

	"github.com/klauspost/compress/zstd"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// SnapshotVersion changes whenever State or the fold does, so that older snapshots are thrown away.
const SnapshotVersion = 9

// A snapshot holds LFTs packed, one switch at a time, since all together they can be 160 MB.
type snapshot struct {
	Version int // gob would read another version's, and silently drop each field that was renamed
	State   State
	Packed  map[events.GUID]events.Runs
}

// Snapshot returns the state as bytes. They are for caches and queries, and no format to keep.
func (s *State) Snapshot() ([]byte, error) {
	whole := snapshot{SnapshotVersion, *s, map[events.GUID]events.Runs{}}
	whole.State.LFTs = nil
	for guid, lft := range s.LFTs {
		if len(lft) > 0 {
			whole.Packed[guid] = events.Runs{{Ports: lft}}
		}
	}
	var out bytes.Buffer
	packer, err := zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	err = errors.Join(gob.NewEncoder(packer).Encode(&whole), packer.Close())
	return out.Bytes(), err
}

// Restore undoes the Snapshot of this version.
func Restore(packed []byte) (*State, error) {
	unpacker, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	whole := snapshot{State: *NewState()}
	if err := gob.NewDecoder(unpacker).Decode(&whole); err != nil {
		return nil, err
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
