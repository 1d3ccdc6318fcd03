package formats

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// LoadLFTs reads the LFTs of the topology's switches from the output of dump_fts (with or without -n)
// or ibroute, or from OpenSM's opensm-lfts.dump or opensm.fdbs. LFTs of other switches are passed over.
func LoadLFTs(path string, t *fabric.Topology) (fabric.LFTs, error) {
	return load(path, func(file *source) (fabric.LFTs, error) { return readLFTs(file, t) })
}

// lftDump gathers LFTs. Each is a heading, a line for each LID and, from most tools, a closing count.
type lftDump struct {
	*source
	topology *fabric.Topology
	lfts     fabric.LFTs
	headings map[events.GUID]int // line numbers
	counted  bool                // some LFT has had a closing count

	// The LFT being read.
	owner     events.GUID
	lft       fabric.LFT
	entries   uint64
	lines     int // also those of LIDs with no route
	multicast bool
}

func readLFTs(file *source, t *fabric.Topology) (fabric.LFTs, error) {
	if err := checkAddresses(t); err != nil {
		return nil, file.errorf("%w; use a topology that was read together with these LFTs", err)
	}
	d := &lftDump{source: file, topology: t, lfts: fabric.LFTs{}, headings: map[events.GUID]int{}}
	g := fabric.NewGraph(t, fabric.HeldLID)
	limit := maxForeign + maxPerEntry*int64(len(g.Switches))*int64(highestLID(t))
	if err := file.eachLine(limit, d.parse); err != nil {
		return nil, err
	}
	if d.counted && d.owner != 0 {
		return nil, file.errorAt(d.headings[d.owner], "the LFT of %s has no end; is the file cut short?",
			t.Name(d.owner))
	}
	d.finishLFT()
	switch {
	case len(g.Switches) == 0 && !file.hasText:
	case len(d.headings) == 0:
		return nil, file.lacks("LFTs as dump_fts or ibroute prints them")
	case len(d.lfts) == 0:
		return nil, file.errorf("none of its %d LFTs is for a switch of the topology; are the files from one fabric?",
			len(d.headings))
	}
	return d.lfts, nil
}

// checkAddresses refuses a topology by which LFTs cannot be understood, and would seem to have no fault.
func checkAddresses(t *fabric.Topology) error {
	holders := map[events.LID]events.PortID{}
	for _, node := range t.Sorted() {
		for port := range node.Addressed() {
			if other, taken := holders[port.LID]; taken {
				return fmt.Errorf("the topology gives LID %d to both %s and %s",
					port.LID, t.PortName(other), t.PortName(port.PortID))
			}
			if port.LID.Valid() {
				holders[port.LID] = port.PortID
			}
		}
	}
	if len(holders) == 0 {
		return errors.New("no port of the topology has a LID")
	}
	return nil
}

func (d *lftDump) parse(line cursor) error {
	switch {
	case line.take("0x"):
		return d.parseEntry(line)
	case line.take("unicast", "lids"):
		line.seek("guid")
		return d.parseHeading(line)
	case line.seek("dump_ucast_routes:", "switch"):
		return d.parseHeading(line)
	case line.take("multicast", "mlids"):
		d.finishLFT()
		d.multicast = true
		return nil
	}
	return d.parseCount(line)
}

func (d *lftDump) parseHeading(line cursor) error {
	d.finishLFT()
	guid, ok := line.guid()
	if !ok {
		return errors.New("the heading lacks its switch's GUID")
	}
	if earlier, twice := d.headings[guid]; twice {
		return fmt.Errorf("%s already has an LFT, on line %d; does the file hold two dumps?",
			d.topology.Name(guid), earlier)
	}
	if len(d.headings) == maxAddresses {
		return fmt.Errorf("more LFTs than a subnet's %d LIDs", maxAddresses)
	}
	d.owner, d.headings[guid] = guid, d.line
	return nil
}

// parseEntry reads what follows the 0x of a line such as "0x002a 017 : (destination)".
func (d *lftDump) parseEntry(line cursor) error {
	if d.multicast {
		return errForeign
	}
	if d.owner == 0 {
		return errors.New(`an LFT entry with no "Unicast lids" heading above it`)
	}
	d.lines++
	if d.lines > maxAddresses+1 {
		return fmt.Errorf("the LFT of %s has more entries than a subnet's %d LIDs",
			d.topology.Name(d.owner), maxAddresses)
	}
	lid, hasLID := line.digits(16)
	port, hasPort := line.digits(10)
	if !hasPort && line.take(":") {
		port, hasPort = line.digits(10)
		if line.take("unreachable") {
			return nil
		}
	}
	if !hasLID || !hasPort || lid > uint64(events.MaxLID) || port > uint64(events.NoRoute) {
		return fmt.Errorf("expected a LID up to %#x and a port up to %d, as in 0x002a 017",
			events.MaxLID, events.NoRoute)
	}
	d.entries++
	if d.topology.Nodes[d.owner] == nil {
		return errForeign
	}
	for len(d.lft) <= int(lid) {
		d.lft = append(d.lft, events.NoRoute)
	}
	if earlier := d.lft[lid]; earlier != events.NoRoute && earlier != events.Port(port) {
		return fmt.Errorf("LID %#x already leads to port %d in the LFT of %s", lid, earlier, d.topology.Name(d.owner))
	}
	d.lft[lid] = events.Port(port)
	return nil
}

// parseCount reads "28 valid lids dumped". Without "valid" the number also counts LIDs that have no line.
func (d *lftDump) parseCount(line cursor) error {
	count, numbered := line.digits(10)
	exact := line.take("valid")
	if !numbered || !line.take("lids", "dumped") || d.owner == 0 {
		return errForeign
	}
	if exact && d.entries < count {
		return fmt.Errorf("the LFT of %s should have %d entries, but has %d",
			d.topology.Name(d.owner), count, d.entries)
	}
	d.counted = true
	d.finishLFT()
	return nil
}

func (d *lftDump) finishLFT() {
	if node := d.topology.Nodes[d.owner]; node != nil && node.IsSwitch() {
		d.lfts[d.owner] = slices.Clone(d.lft)
	}
	d.owner, d.lft, d.entries, d.lines, d.multicast = 0, d.lft[:0], 0, 0, false
}
