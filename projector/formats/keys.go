package formats

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// Keys are a fabric's secrets, and how ports guard the first.
type Keys struct {
	Port, Manager, Admin uint64 // M_Key, SM_Key and SA_Key
	Protection           uint8
	Lease                uint16 // in seconds
}

// DefaultKeys are OpenSM's.
var DefaultKeys = Keys{Manager: 1, Admin: 1}

// LoadKeys reads the keys in an opensm.conf, or in a file with only those lines of one. No error quotes a value.
func LoadKeys(path string) (Keys, error) { return load(path, readKeys) }

func readKeys(file *source) (Keys, error) {
	keys, given := DefaultKeys, map[string]uint64{}
	settings := map[string]struct {
		bits int
		keep func(uint64)
	}{
		"m_key":                  {64, func(n uint64) { keys.Port = n }},
		"sm_key":                 {64, func(n uint64) { keys.Manager = n }},
		"sa_key":                 {64, func(n uint64) { keys.Admin = n }},
		"m_key_protection_level": {2, func(n uint64) { keys.Protection = uint8(n) }},
		"m_key_lease_period":     {16, func(n uint64) { keys.Lease = uint16(n) }},
	}
	err := file.eachLine(maxListFile, func(line cursor) error {
		line, _, _ = bytes.Cut(line, []byte("#"))
		words := strings.Fields(strings.NewReplacer("=", " ", `"`, " ").Replace(strings.ToLower(string(line))))
		if len(words) == 0 {
			return errForeign
		}
		name, value := words[0], strings.Join(words[1:], " ")
		setting, known := settings[name]
		if name == "m_key_per_port" && value == "true" {
			return fmt.Errorf("%s cannot be honoured: all ports get the same M_Key", name)
		} else if !known {
			return errForeign
		}
		n, err := strconv.ParseUint(value, 0, setting.bits)
		if err != nil {
			return fmt.Errorf("%s takes one number from 0 to %#x", name, ^uint64(0)>>(64-setting.bits))
		}
		if before, twice := given[name]; twice && before != n {
			return fmt.Errorf("%s is given again, with another value", name)
		}
		given[name] = n
		setting.keep(n)
		return nil
	})
	if err == nil && len(given) == 0 {
		err = file.lacks("a line such as: sm_key 0x1")
	}
	return keys, err
}
