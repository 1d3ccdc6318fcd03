package formats

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/fabricctl/fabricctl/events"
)

// LoadGUIDs reads one of OpenSM's lists of root, compute or I/O nodes: a GUID at the start of each line, and
// comments after #. They are returned in the file's order, each once. A file with only comments gives none.
func LoadGUIDs(path string) ([]events.GUID, error) { return load(path, readGUIDs) }

func readGUIDs(file *source) ([]events.GUID, error) {
	var guids []events.GUID
	seen := map[events.GUID]bool{}
	err := file.eachLine(maxListFile, func(line cursor) error {
		guid, err := parseListedGUID(line)
		if err != nil || seen[guid] {
			return err
		}
		if len(guids) == maxListed {
			return fmt.Errorf("more GUIDs than the limit of %d", len(guids))
		}
		guids, seen[guid] = append(guids, guid), true
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(guids) == 0 && file.hasText {
		return nil, file.lacks("a GUID on each line, such as 0x0002c90200000020")
	}
	return guids, nil
}

// looksLikeGUID is generous, since a list that silently lacked a GUID would still give routes, only worse ones.
var looksLikeGUID = regexp.MustCompile(`(?i)\b0x|[0-9a-f]{10}|(:[0-9a-f]{4}){3}`)

func parseListedGUID(line cursor) (events.GUID, error) {
	line, _, _ = bytes.Cut(line, []byte("#"))
	if !looksLikeGUID.Match(line) {
		return 0, errForeign
	}
	word := line.word()
	guid, ok := word.wholeGUID()
	if !ok {
		return 0, fmt.Errorf("%.40q is not a GUID such as 0x0002c90200000020", []byte(word))
	}
	if looksLikeGUID.Match(line) {
		return 0, errors.New("more than one GUID; give each a line of its own")
	}
	return guid, nil
}

// wholeGUID reads a word. Without 0x, OpenSM would read a decimal number, so only the usual sixteen digits are
// beyond doubt.
func (c cursor) wholeGUID() (events.GUID, bool) {
	guid, err := events.ParseGUID(string(c))
	return guid, err == nil && guid != 0 && (len(c) == 16 || c.take("0x"))
}
