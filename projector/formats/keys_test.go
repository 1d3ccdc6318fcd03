package formats

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

const someKeys = `# M_Key value sent to all ports
guid 0x0002c90300000011
m_key 0x00000000005ec2e7
m_key_lease_period 60
m_key_protection_level 2
m_key_lookup TRUE
m_key_per_port FALSE
#sm_key 0x9
sm_key 0xfeedfacefeedface # since May
sa_key 77
routing_engine ftree
`

func TestLoadKeys(t *testing.T) {
	want := Keys{MKey: 0x5ec2e7, SMKey: 0xfeedfacefeedface, SAKey: 77, Protection: 2, Lease: 60}
	want.Omitted = []events.KeyOption{}
	texts := saved(someKeys)
	texts["capitals"] = strings.ToUpper(someKeys)
	texts["as TOML"] = replace(someKeys, `^(\w+) (\w+)`, `$1 = "$2"`)
	texts["single quotation marks"] = replace(someKeys, `^(\w+) (\w+)`, `$1 '$2'`)
	texts["hyphens"] = strings.ReplaceAll(someKeys, "_", "-")
	texts["run together"] = strings.ReplaceAll(someKeys, "_key", "key")
	texts["twice"] = someKeys + someKeys
	for name, text := range texts {
		if got, err := LoadKeys(file(t, text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	want = Keys{MKey: 5, SMKey: 1, SAKey: 1}
	want.Omitted = []events.KeyOption{events.MKeyLease, events.MKeyProtection, events.SAKey, events.SMKey}
	if got, err := readKeys(from("m_key 5")); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the keys that are left out must be OpenSM's: got %+v, %v", got, err)
	}
}

func wantErrorWithoutKeys(t *testing.T, err error, text string) {
	t.Helper()
	wantError(t, err, text)
	if strings.Contains(fmt.Sprint(err), "5ec2e7") {
		t.Errorf("the key shows in: %v", err)
	}
}

func TestWrongKeysAreRefusedUnseen(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "f: the file is empty",
		"0x5ec2e7\n":                          "f: no line of it fits",
		"m_key\n":                             "f:1: m_key takes",
		"m_key 5ec2e7\n":                      "f:1: m_key takes",
		"m_key 0x5ec2e7 0x1\n":                "f:1: m_key takes",
		"m_key 0x5ec2e7000000000000\n":        "f:1: m_key takes",
		"m_key 1\nsm_key: 0x5ec2e7\n":         "f:2: sm_key takes",
		"m_key_lease_period 0x5ec2e7":         "from 0 to 0xffff",
		"m_key_protection_level 4":            "from 0 to 0x3",
		"sa_key 0x5ec2e7\nsa_key 1\n":         "f:2: sa_key is given again",
		"m_key 0x5ec2e7\nm_key_per_port TRUE": "f:2: m_key_per_port cannot be honoured",
	} {
		_, err := readKeys(from(text))
		wantErrorWithoutKeys(t, err, want)
	}
	for _, typed := range []string{"0x5ec2e7", "m_key=0x5ec2e7", "00000000005ec2e7"} {
		_, err := LoadKeys(filepath.Join(t.TempDir(), typed))
		wantErrorWithoutKeys(t, err, "not a key")
	}
}

func TestNoOtherReaderQuotesAKey(t *testing.T) {
	for _, text := range []string{"m_key 0x5ec2e7", "SM_Key=0x5ec2e7", `sa_key = "0x5ec2e7"`} {
		_, guids := readGUIDs(from(text))
		_, partitions := readPartitions(from(text))
		lent := EachLine("f", strings.NewReader(text), maxListFile, func(_ int, line string) (bool, error) {
			return true, fmt.Errorf("%q is wrong", line)
		})
		for _, err := range []error{guids, partitions, lent} {
			wantErrorWithoutKeys(t, err, "f:1: the line is one of a file of keys")
		}
	}
}

// FuzzKeys requires that keys survive being written out, and that an error holds no number but its own.
func FuzzKeys(f *testing.F) {
	f.Add(someKeys)
	f.Add("SM-Key = '12'\nsm_key 0x5ec2e7")
	f.Add("0")
	ownNumbers := regexp.MustCompile(`^f(:\d+)?:|from 0 to 0x(3|f{4}|f{16})$|such as sm_key 0x1;|limit of \d+`)
	f.Fuzz(func(t *testing.T, text string) {
		keys, err := readKeys(from(text))
		if err != nil {
			if strings.ContainsAny(ownNumbers.ReplaceAllString(err.Error(), ""), "0123456789") {
				t.Error(err)
			}
			return
		}
		tidied := fmt.Sprintf("m_key %#x\nsm_key %#x\nsa_key %#x\nm_key_protection_level %d\nm_key_lease_period %d\n",
			keys.MKey, keys.SMKey, keys.SAKey, keys.Protection, keys.Lease)
		keys.Omitted = keys.Omitted[:0]
		if again, err := readKeys(from(tidied)); err != nil || !reflect.DeepEqual(again, keys) {
			t.Errorf("%+v came back as %+v, %v", keys, again, err)
		}
	})
}
