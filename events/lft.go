package events

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"iter"

	"github.com/klauspost/compress/zstd"
)

// LFTBlockSize is how many LFT entries one SMP writes.
const LFTBlockSize = 64

// LFTBlock numbers the blocks of an LFT from 0. Each has 64 entries.
type LFTBlock uint16

// Block returns the block that holds this LID's entry.
func (l LID) Block() LFTBlock { return LFTBlock(l / LFTBlockSize) }

// First returns the lowest LID of the block.
func (b LFTBlock) First() LID { return LID(b) * LFTBlockSize }

// TableChange gives new values to entries of one switch's LFT.
type TableChange struct {
	Switch GUID `json:"switch"`        // NodeGUID
	Wave   Wave `json:"wave,omitzero"` // in a plan, the wave that writes them
	Runs   Runs `json:"packed"`        // the entries; port 255 is no route
}

// Run is the output ports for consecutive LIDs.
type Run struct {
	First LID
	Ports []Port
}

// Runs are LFT entries that rise by LID. In JSON they are base64 of one zstd frame, which holds for each run of LIDs
// the first and the count, as big-endian 16-bit numbers, and then a byte for each output port.
type Runs []Run

// All yields each entry.
func (runs Runs) All() iter.Seq2[LID, Port] {
	return func(yield func(LID, Port) bool) {
		for _, run := range runs {
			for i, port := range run.Ports {
				if !yield(run.First+LID(i), port) {
					return
				}
			}
		}
	}
}

// Len counts the entries.
func (runs Runs) Len() (entries int) {
	for _, run := range runs {
		entries += len(run.Ports)
	}
	return entries
}

// Add appends an entry for a LID above all the others.
func (runs Runs) Add(lid LID, port Port) Runs {
	if n := len(runs) - 1; n >= 0 && int(runs[n].First)+len(runs[n].Ports) == int(lid) {
		runs[n].Ports = append(runs[n].Ports, port)
		return runs
	}
	return append(runs, Run{lid, []Port{port}})
}

const runHeader = 4

// Constant options, so neither constructor can fail.
var (
	packerOptions = []zstd.EOption{
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1 << 16),
	}
	packer, _   = zstd.NewWriter(nil, packerOptions...)
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<20))
)

// MarshalBinary returns the zstd frame.
func (runs Runs) MarshalBinary() ([]byte, error) {
	plain := make([]byte, 0, runHeader*len(runs)+runs.Len())
	for _, run := range runs {
		plain = binary.BigEndian.AppendUint16(plain, uint16(run.First))
		plain = binary.BigEndian.AppendUint16(plain, uint16(len(run.Ports)))
		for _, port := range run.Ports {
			plain = append(plain, byte(port))
		}
	}
	return packer.EncodeAll(plain, nil), nil
}

// UnmarshalBinary reads the zstd frame.
func (runs *Runs) UnmarshalBinary(packed []byte) error {
	plain, err := unpacker.DecodeAll(packed, nil)
	if err != nil {
		return err
	}
	ports := make([]Port, len(plain))
	for i, b := range plain {
		ports[i] = Port(b)
	}
	*runs = nil
	for at, free := 0, 0; at < len(plain); {
		if at+runHeader > len(plain) {
			return errors.New("packed entries are cut short")
		}
		first, count := int(binary.BigEndian.Uint16(plain[at:])), int(binary.BigEndian.Uint16(plain[at+2:]))
		at += runHeader
		if count == 0 || at+count > len(plain) || first < free || first+count > int(MaxLID)+1 {
			return errors.New("packed entries are out of order or out of range")
		}
		*runs = append(*runs, Run{LID(first), ports[at : at+count : at+count]})
		at, free = at+count, first+count
	}
	return nil
}

// MarshalJSON writes the packed form.
func (runs Runs) MarshalJSON() ([]byte, error) {
	packed, err := runs.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return json.Marshal(packed)
}

// UnmarshalJSON reads the packed form.
func (runs *Runs) UnmarshalJSON(text []byte) error {
	var packed []byte
	if err := json.Unmarshal(text, &packed); err != nil {
		return err
	}
	return runs.UnmarshalBinary(packed)
}
