package formats

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const guid2lidExample = "0x0002c90200000021 0x0004 0x0007"

// LoadGUID2LID reads OpenSM's guid2lid: on each line a port's GUID, its first LID and its last. They are returned
// in the file's order, even those that clash or that no port may have: the router settles that.
func LoadGUID2LID(path string) ([]events.KnownLID, error) { return load(path, readGUID2LID) }

func readGUID2LID(file *source) ([]events.KnownLID, error) {
	var lids []events.KnownLID
	err := file.eachLine(maxListFile, func(line cursor) error {
		known, err := parseKnownLID(line)
		if err != nil {
			return err
		}
		if len(lids) == int(events.MaxLID) {
			return fmt.Errorf("more ports than the limit of %d, which is one for each LID", len(lids))
		}
		lids = append(lids, known)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(lids) == 0 && file.hasText {
		return nil, file.lacks("a port's GUID and its first and last LID on each line, such as " +
			guid2lidExample)
	}
	return lids, nil
}

func parseKnownLID(line cursor) (events.KnownLID, error) {
	line, _, _ = bytes.Cut(line, []byte("#"))
	port, err := parseListedGUID(line.word())
	if err != nil {
		return events.KnownLID{}, err
	}
	first, hasFirst := line.number()
	last, hasLast := line.number()
	if !hasFirst || !hasLast || !line.finished() || last > math.MaxUint16 {
		const message = "expected a port's GUID and its first and last LID, such as "
		return events.KnownLID{}, errors.New(message + guid2lidExample)
	}
	count := last - first + 1
	if last < first || bits.OnesCount64(count) != 1 || count > 1<<fabric.MaxLMC {
		const message = "a port has 1, 2, 4 and so on up to 128 LIDs, not those from %#04x to %#04x"
		return events.KnownLID{}, fmt.Errorf(message, first, last)
	}
	return events.KnownLID{Port: port, LID: events.LID(first), LMC: uint8(bits.TrailingZeros64(count))}, nil
}

// WriteGUID2LID prints OpenSM's guid2lid. OpenSM needs the blank line after each port, and takes no comments.
func WriteGUID2LID(w io.Writer, lids []events.KnownLID) error {
	out := bufio.NewWriter(w)
	for _, known := range lids {
		fmt.Fprintf(out, "%v 0x%04x 0x%04x\n\n", known.Port, known.LID, int(known.LID)+1<<known.LMC-1)
	}
	return out.Flush()
}
