package formats

import (
	"bufio"
	"fmt"
	"io"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const largeBuffer = 256 << 10

// WriteLFTs prints the LFT of each of the topology's switches, by GUID, as dump_fts -n does.
func WriteLFTs(w io.Writer, t *fabric.Topology, lfts fabric.LFTs) error {
	out := bufio.NewWriterSize(w, largeBuffer)
	var text []byte
	for _, node := range t.Sorted() {
		if !node.IsSwitch() {
			continue
		}
		text = appendLFT(text[:0], node, lfts[node.GUID])
		if _, err := out.Write(text); err != nil {
			return err
		}
	}
	return out.Flush()
}

func appendLFT(text []byte, node *fabric.Node, lft fabric.LFT) []byte {
	for len(lft) > 0 && lft[len(lft)-1] == events.NoRoute {
		lft = lft[:len(lft)-1]
	}
	text = fmt.Appendf(text, "Unicast lids [0x0-%#x] of switch Lid %d guid %v (%s):\n"+
		"  Lid  Out   Destination\n       Port     Info \n",
		max(0, len(lft)-1), node.Ports[0].LID, node.GUID, node.Label())
	valid := 0
	for lid, port := range lft {
		if port != events.NoRoute {
			text = append(appendEntry(text, events.LID(lid), port), '\n')
			valid++
		}
	}
	return fmt.Appendf(text, "%d valid lids dumped \n", valid)
}

// appendEntry is the format "0x%04x %03d ", which fmt would take minutes to print for a large fabric.
func appendEntry(text []byte, lid events.LID, port events.Port) []byte {
	const hex = "0123456789abcdef"
	return append(text, '0', 'x', hex[lid>>12], hex[lid>>8&15], hex[lid>>4&15], hex[lid&15], ' ',
		'0'+byte(port/100), '0'+byte(port/10%10), '0'+byte(port%10), ' ')
}
