package formats

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

const (
	maxName   = 255 // bytes; OpenSM reads no more of a line
	namesLine = `a node's GUID and its name, as in 0x0002c90200000020 "leaf1"`
)

// LoadNames reads a node name map. As in OpenSM, the first name that a node is given counts, and a GUID with no
// name is passed over. A map may be empty, as the one that comes with the stock tools is.
func LoadNames(path string) ([]events.NodeName, error) { return load(path, readNames) }

func readNames(file *source) (names []events.NodeName, err error) {
	named, foreign := map[events.GUID]bool{}, false
	err = file.eachLine(maxListFile, func(line cursor) error {
		if line.finished() {
			return nil
		}
		given, err := parseName(line)
		foreign = foreign || err == errForeign
		if err != nil || given.Name == "" || named[given.Node] {
			return err
		}
		if len(names) == maxListed {
			return fmt.Errorf("more names than the limit of %d", maxListed)
		}
		names, named[given.Node] = append(names, given), true
		return nil
	})
	if err == nil && foreign && len(names) == 0 {
		err = file.lacks(namesLine)
	}
	return names, err
}

func parseName(line cursor) (events.NodeName, error) {
	if uncommented, _, _ := bytes.Cut(line, []byte("#")); !looksLikeGUID.Match(uncommented) {
		return events.NodeName{}, errForeign
	}
	guid, ok := mappedGUID(line.word())
	if !ok {
		return events.NodeName{}, fmt.Errorf("expected %s", namesLine)
	}
	name, quoted := line.enclosed(`"`, `"`)
	if !quoted {
		name, _, _ = bytes.Cut(line, []byte("#"))
		if bytes.Contains(name, []byte(`"`)) {
			return events.NodeName{}, errors.New("the quotation marks must enclose the whole name")
		}
	}
	text := string(bytes.TrimSpace(name))
	if len(fabric.Printable(text)) > maxName {
		return events.NodeName{}, fmt.Errorf("the name is longer than the limit of %d bytes", maxName)
	}
	return events.NodeName{Node: guid, Name: text}, nil
}

// mappedGUID also takes a decimal number, as OpenSM does.
func mappedGUID(word cursor) (events.GUID, bool) {
	if n, err := strconv.ParseUint(string(word), 10, 64); err == nil && word[0] != '0' {
		return events.GUID(n), true
	}
	return word.wholeGUID()
}
