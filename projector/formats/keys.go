package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// Keys are a fabric's secrets, and how ports guard the first.
type Keys struct {
	MKey, SMKey, SAKey uint64 // M_Key, SM_Key and SA_Key
	Protection         uint8
	Lease              uint16             // in seconds
	Omitted            []events.KeyOption // these have no line, and so their defaults
}

// DefaultKeys are OpenSM's.
func DefaultKeys() Keys {
	return Keys{SMKey: 1, SAKey: 1, Omitted: slices.Sorted(maps.Keys(keyOptions))}
}

// LoadKeys reads the keys in an opensm.conf, or in a file with only those lines of one. No error quotes a value.
func LoadKeys(path string) (Keys, error) {
	keys, err := load(path, readKeys)
	if errors.Is(err, fs.ErrNotExist) && bareKey.MatchString(filepath.Base(path)) {
		err = errors.New("--keys takes the name of a file, not a key; put a line such as sm_key 0x1 in one")
	}
	return keys, err
}

var (
	bareKey = regexp.MustCompile(`(?i)(^|[ =])(0x[0-9a-f]+|\d+|[0-9a-f]{16})$`)
	// keyLine takes every spelling of a name, since a key that was passed over would leave the fabric open.
	keyLine = regexp.MustCompile(`(?i)^\W*(m|sm|sa)[_ -]?key([\w-]*)[\s="']*(.*?)[\s"']*$`)
)

// keyOptions are the options of opensm.conf that Keys hold.
var keyOptions = map[events.KeyOption]struct {
	bits int
	set  func(*Keys, uint64)
}{
	events.MKey:           {64, func(k *Keys, n uint64) { k.MKey = n }},
	events.SMKey:          {64, func(k *Keys, n uint64) { k.SMKey = n }},
	events.SAKey:          {64, func(k *Keys, n uint64) { k.SAKey = n }},
	events.MKeyProtection: {2, func(k *Keys, n uint64) { k.Protection = uint8(n) }},
	events.MKeyLease:      {16, func(k *Keys, n uint64) { k.Lease = uint16(n) }},
}

func readKeys(file *source) (Keys, error) {
	keys, given := DefaultKeys(), map[events.KeyOption]uint64{}
	file.ofKeys = true
	err := file.eachLine(maxListFile, func(line cursor) error {
		name, value := parseKeyLine(line)
		if name == "m_key_per_port" && value == "true" {
			return fmt.Errorf("%s cannot be honoured: all ports get the same M_Key", name)
		}
		option, known := keyOptions[name]
		if !known {
			return errForeign
		}
		n, err := strconv.ParseUint(value, 0, option.bits)
		if err != nil {
			return fmt.Errorf("%s takes a blank and one number, from 0 to %#x", name, ^uint64(0)>>(64-option.bits))
		}
		if before, twice := given[name]; twice && before != n {
			return fmt.Errorf("%s is given again, with another value", name)
		}
		given[name] = n
		option.set(&keys, n)
		keys.Omitted = slices.DeleteFunc(keys.Omitted, func(other events.KeyOption) bool { return other == name })
		return nil
	})
	if err == nil && len(given) == 0 {
		err = file.lacks("a line such as sm_key 0x1; if the site has no keys, leave the setting out")
	}
	return keys, err
}

// parseKeyLine returns the name as OpenSM spells it, or nothing if the line is about something else.
func parseKeyLine(line cursor) (_ events.KeyOption, value string) {
	line, _, _ = bytes.Cut(line, []byte("#"))
	parts := keyLine.FindSubmatch(line)
	if parts == nil {
		return "", ""
	}
	name := fmt.Sprintf("%s_key%s", parts[1], bytes.ReplaceAll(parts[2], []byte("-"), []byte("_")))
	return events.KeyOption(strings.ToLower(name)), strings.ToLower(string(parts[3]))
}

// withoutKeys replaces an error that might quote a key, from a file of them that was given in the place of another.
func (s *source) withoutKeys(line cursor, err error) error {
	if name, _ := parseKeyLine(line); name != "" && !s.ofKeys {
		return errors.New("the line is one of a file of keys, which goes with --keys")
	}
	return err
}
