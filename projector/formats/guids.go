package formats

import (
	"fmt"

	"github.com/fabricctl/fabricctl/events"
)

// LoadGUIDs reads one of OpenSM's lists of root, compute or I/O nodes: a GUID at the start of each line, and
// comments after #. They are returned in the file's order, each once.
func LoadGUIDs(path string) ([]events.GUID, error) { return load(path, readGUIDs) }

func readGUIDs(file *source) ([]events.GUID, error) {
	var guids []events.GUID
	seen := map[events.GUID]bool{}
	err := file.eachLine(maxSmallFile, func(line cursor) error {
		guid, err := parseListedGUID(line)
		if err != nil || seen[guid] {
			return err
		}
		if len(guids) == 2*maxAddresses { // a node's and a port's for each LID
			return fmt.Errorf("more GUIDs than the limit of %d", len(guids))
		}
		guids, seen[guid] = append(guids, guid), true
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(guids) == 0 {
		return nil, file.lacks("a GUID on each line, such as 0x0002c90200000020")
	}
	return guids, nil
}

// parseListedGUID takes any line that seems to hold a GUID seriously, since a list that silently lacks one would
// still give routes, only worse ones.
func parseListedGUID(line cursor) (events.GUID, error) {
	const fullLength = 16
	rest := line
	word := rest.word()
	digits := word
	prefixed := digits.take("0x")
	guid, ok := digits.guid()
	switch {
	case line.finished(), !ok && !prefixed && !line.seek("0x"):
		return 0, errForeign
	case !prefixed && ok && len(word)-len(digits) < fullLength/2 && len(digits) > 0:
		return 0, errForeign // a word or a prompt that happens to begin with a to f
	case !ok || !digits.finished() || !prefixed && len(word)-len(digits) != fullLength:
		return 0, fmt.Errorf("%.40q is not a GUID such as 0x0002c90200000020", []byte(word))
	case rest.take("0x"):
		return 0, fmt.Errorf("more than one GUID; give each a line of its own")
	}
	return guid, nil
}
