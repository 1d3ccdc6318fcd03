package formats

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/verify"
)

const slsLine = "a source node's GUID, a destination LID and an SL, as in 0x0002c90300000010 42 1"

// LoadSLs reads a file of the kind that ibdmchk -c takes. The result goes with the graph of the LIDs that the
// topology's ports hold. Paths from other nodes or to other LIDs are passed over.
func LoadSLs(path string, t *fabric.Topology) (verify.PathSLs, error) {
	return load(path, func(file *source) (verify.PathSLs, error) { return readSLs(file, t) })
}

func readSLs(file *source, t *fabric.Topology) (verify.PathSLs, error) {
	g := fabric.NewGraph(t, fabric.HeldLID)
	pathSLs, switchesOf := verify.NewPathSLs(g), attachments(g)
	paths, known := 0, 0
	sources := 0
	for _, switches := range switchesOf {
		sources += len(switches)
	}
	err := file.eachLine(maxForeign+maxPerPath*int64(sources)*int64(len(g.Homes)), func(line cursor) error {
		if !line.take("0x") {
			return errForeign
		}
		from, hasGUID := line.guid()
		to, hasLID := line.lid()
		sl, hasSL := line.number()
		if !hasGUID || !hasLID || !hasSL || !line.finished() {
			return fmt.Errorf("expected %s", slsLine)
		}
		if sl >= verify.SLCount {
			return fmt.Errorf("SLs go up to %d, not %d", verify.SLCount-1, sl)
		}
		paths++
		if int(to) >= len(g.Homes) || switchesOf[from] == nil {
			return errForeign
		}
		for _, s := range switchesOf[from] {
			pathSLs.Add(s, to, events.SL(sl))
		}
		known++
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case paths == 0:
		return nil, file.lacks(slsLine)
	case known == 0:
		return nil, file.errorf("none of its %d paths begins at a host of the topology; are the files from one fabric?",
			paths)
	}
	return pathSLs, nil
}

// attachments returns the switches that each host is cabled to.
func attachments(g *fabric.Graph) map[events.GUID][]fabric.Switch {
	switchesOf := map[events.GUID][]fabric.Switch{}
	for s, vertex := range g.Switches {
		for _, host := range vertex.Hosts {
			switchesOf[host.Node] = append(switchesOf[host.Node], fabric.Switch(s))
		}
	}
	return switchesOf
}

// SLsFit says whether the format can tell these SLs: no host has ports that use different ones.
func SLsFit(g *fabric.Graph, sls fabric.SLs) bool {
	for _, switches := range attachments(g) {
		differs := func(s fabric.Switch) bool { return !slices.Equal(sls[s], sls[switches[0]]) }
		if slices.ContainsFunc(switches, differs) {
			return false
		}
	}
	return true
}

// WriteSLs prints the SL from each host to each host's LID, as ibdmchk -c reads it. The format
// names a source by its node, so a host whose ports use different SLs has a line for each SL.
func WriteSLs(w io.Writer, t *fabric.Topology, g *fabric.Graph, sls fabric.SLs) error {
	out, switchesOf := bufio.NewWriterSize(w, largeBuffer), attachments(g)
	var text []byte
	for _, node := range t.Sorted() {
		if switches := switchesOf[node.GUID]; len(switches) > 0 {
			text = appendSLs(text[:0], node.GUID.String(), switches, g.Homes, sls)
			if _, err := out.Write(text); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func appendSLs(text []byte, source string, switches []fabric.Switch, homes []fabric.Home, sls fabric.SLs) []byte {
	var written []events.SL
	for lid, home := range homes {
		if !home.IsHost() {
			continue
		}
		written = written[:0]
		for _, s := range switches {
			var sl events.SL
			if sls != nil {
				sl = sls[s][home.Switch]
			}
			if !slices.Contains(written, sl) {
				written = append(written, sl)
				text = strconv.AppendInt(append(append(text, source...), ' '), int64(lid), 10)
				text = append(strconv.AppendInt(append(text, ' '), int64(sl), 10), '\n')
			}
		}
	}
	return text
}
