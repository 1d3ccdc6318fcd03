package formats

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// LoadLFTs reads the unicast tables of the topology's switches from the output of dump_fts (with or without -n)
// or ibroute, or from OpenSM's opensm-lfts.dump or opensm.fdbs. Tables of other switches are passed over.
func LoadLFTs(path string, t *fabric.Topology) (fabric.LFTs, error) {
	return load(path, func(file *source) (fabric.LFTs, error) { return readTables(file, t) })
}

// tableDump gathers tables. Each is a heading, a line for each LID and, from most tools, a closing count.
type tableDump struct {
	*source
	topology *fabric.Topology
	tables   fabric.LFTs
	headings map[events.GUID]int // line numbers
	counted  bool                // some table has had a closing count

	// The table being read.
	owner     events.GUID
	table     fabric.LFT
	entries   uint64
	lines     int // also those of LIDs with no route
	multicast bool
}

func readTables(file *source, t *fabric.Topology) (fabric.LFTs, error) {
	if err := checkAddresses(t); err != nil {
		return nil, file.errorf("%w; use a topology that was read together with these tables", err)
	}
	d := &tableDump{source: file, topology: t, tables: fabric.LFTs{}, headings: map[events.GUID]int{}}
	g := fabric.NewGraph(t, fabric.HeldLID)
	if err := file.eachLine(maxForeign+maxPerEntry*int64(len(g.Switches))*int64(highestLID(t)), d.parse); err != nil {
		return nil, err
	}
	if d.counted && d.owner != 0 {
		return nil, file.errorAt(d.headings[d.owner], "the table of %s has no end; is the file cut short?", t.Name(d.owner))
	}
	d.finishTable()
	switch {
	case len(g.Switches) == 0 && !file.hasText:
	case len(d.headings) == 0:
		return nil, file.lacks("forwarding tables as dump_fts or ibroute prints them")
	case len(d.tables) == 0:
		return nil, file.errorf("none of its %d tables is for a switch of the topology; are the files from one fabric?", len(d.headings))
	}
	return d.tables, nil
}

// checkAddresses refuses a topology by which tables cannot be understood, and would seem to have no fault.
func checkAddresses(t *fabric.Topology) error {
	holders := map[events.LID]events.PortID{}
	for _, node := range t.Sorted() {
		for port := range node.Addressed() {
			if other, taken := holders[port.LID]; taken {
				return fmt.Errorf("the topology gives LID %d to both %s and %s", port.LID, t.PortName(other), t.PortName(port.PortID))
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

func (d *tableDump) parse(line cursor) error {
	switch {
	case line.take("0x"):
		return d.parseEntry(line)
	case line.take("unicast", "lids"):
		line.seek("guid")
		return d.parseHeading(line)
	case line.seek("dump_ucast_routes:", "switch"):
		return d.parseHeading(line)
	case line.take("multicast", "mlids"):
		d.finishTable()
		d.multicast = true
		return nil
	}
	return d.parseCount(line)
}

func (d *tableDump) parseHeading(line cursor) error {
	d.finishTable()
	guid, ok := line.guid()
	if !ok {
		return errors.New("the heading lacks its switch's GUID")
	}
	if earlier, twice := d.headings[guid]; twice {
		return fmt.Errorf("%s already has a table, on line %d; does the file hold two dumps?", d.topology.Name(guid), earlier)
	}
	if len(d.headings) == maxAddresses {
		return fmt.Errorf("more tables than a subnet's %d LIDs", maxAddresses)
	}
	d.owner, d.headings[guid] = guid, d.line
	return nil
}

// parseEntry reads what follows the 0x of a line such as "0x002a 017 : (destination)".
func (d *tableDump) parseEntry(line cursor) error {
	if d.multicast {
		return errForeign
	}
	if d.owner == 0 {
		return errors.New(`a table entry with no "Unicast lids" heading above it`)
	}
	d.lines++
	if d.lines > maxAddresses+1 {
		return fmt.Errorf("the table of %s has more entries than a subnet's %d LIDs", d.topology.Name(d.owner), maxAddresses)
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
		return fmt.Errorf("expected a LID up to %#x and a port up to %d, as in 0x002a 017", events.MaxLID, events.NoRoute)
	}
	d.entries++
	if d.topology.Nodes[d.owner] == nil {
		return errForeign
	}
	for len(d.table) <= int(lid) {
		d.table = append(d.table, events.NoRoute)
	}
	if earlier := d.table[lid]; earlier != events.NoRoute && earlier != events.Port(port) {
		return fmt.Errorf("LID %#x already leads to port %d in the table of %s", lid, earlier, d.topology.Name(d.owner))
	}
	d.table[lid] = events.Port(port)
	return nil
}

// parseCount reads "28 valid lids dumped". Without "valid" the number also counts LIDs that have no line.
func (d *tableDump) parseCount(line cursor) error {
	count, numbered := line.digits(10)
	exact := line.take("valid")
	if !numbered || !line.take("lids", "dumped") || d.owner == 0 {
		return errForeign
	}
	if exact && d.entries < count {
		return fmt.Errorf("the table of %s should have %d entries, but has %d", d.topology.Name(d.owner), count, d.entries)
	}
	d.counted = true
	d.finishTable()
	return nil
}

func (d *tableDump) finishTable() {
	if node := d.topology.Nodes[d.owner]; node != nil && node.IsSwitch() {
		d.tables[d.owner] = slices.Clone(d.table)
	}
	d.owner, d.table, d.entries, d.lines, d.multicast = 0, d.table[:0], 0, 0, false
}
