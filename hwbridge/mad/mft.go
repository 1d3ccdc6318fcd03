package mad

import "github.com/fabricctl/fabricctl/events"

// An MFT is read and written in blocks of 32 MLIDs, and each block in positions of 16 ports.
const (
	MFTBlockSize = 32
	PositionSize = 16
)

// IsMulticastFDBTopSupported is the capability to heed SwitchInfo's MulticastFDBTop.
const IsMulticastFDBTopSupported CapabilityMask = 1 << 30

// EmptyMFTTop is the MulticastFDBTop at which a switch drops all multicast.
const EmptyMFTTop = events.FirstMLID - 1

// MFTPosition is what one SMP holds of an MFT.
type MFTPosition struct{ Block, Position int }

// MFTBlockOf returns the block that holds an MLID's entry.
func MFTBlockOf(mlid events.MLID) int { return int(mlid-events.FirstMLID) / MFTBlockSize }

// Positions returns how many a switch with so many ports has. Port 0 counts too.
func Positions(ports events.Port) int { return int(ports)/PositionSize + 1 }

const positionShift = 28

// Modifier names the place.
func (p MFTPosition) Modifier() Modifier { return Modifier(p.Position<<positionShift | p.Block) }

// DecodeMFTPosition undoes Modifier. Reserved bits make a block that no switch has.
func DecodeMFTPosition(m Modifier) MFTPosition {
	return MFTPosition{Block: int(m & (1<<positionShift - 1)), Position: int(m >> positionShift)}
}

// MLID returns that of one of the block's entries.
func (p MFTPosition) MLID(entry int) events.MLID {
	return events.FirstMLID + events.MLID(p.Block*MFTBlockSize+entry)
}

// MFTBlock is the entries of a block, whole.
type MFTBlock [MFTBlockSize]events.PortMask

// Encode writes one position. The lowest bit of an entry is the position's first port.
func (b *MFTBlock) Encode(position int) (data Data) {
	for i, ports := range b {
		wire.PutUint16(data[2*i:], uint16(ports[position/4]>>(position%4*PositionSize)))
	}
	return data
}

// Decode reads one position, and leaves the others alone.
func (b *MFTBlock) Decode(position int, data *Data) {
	shift := position % 4 * PositionSize
	for i := range b {
		word := &b[i][position/4]
		*word = *word&^(0xffff<<shift) | uint64(wire.Uint16(data[2*i:]))<<shift
	}
}
