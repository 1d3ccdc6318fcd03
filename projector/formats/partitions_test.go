package formats

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

const somePartitions = `# storage is open to all; the tenants are apart
Default=0x7fff, ipoib, mtu=5, rate=7 :
	mgid=ff12:401b::16  # IGMP
	mgid=ff12::1,sl=1,Q_Key=0xDEADBEEF,mtu=2
	ALL, ALL_SWITCHES=full;
tenant = 0x8010, defmember=full : 0xa1, 0xa2=limited,
	0xa3
	;
store,indx0: ALL_CAS=limi, 161=both ; tenant: 0xa3=limited;
`

func partitionsOf(t *testing.T, text string) []events.Partition {
	t.Helper()
	partitions, err := readPartitions(from(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return partitions
}

// keysOf returns the PKey tables of the manager, of a switch, of a router, and of the hosts 0xa1 to 0xa3.
func keysOf(partitions []events.Partition) (lfts [][]events.PKey) {
	state := projector.NewState()
	state.Config.Partitions, state.Topology.Origin = partitions, events.PortID{Node: 0x9e}
	ring := state.PKeys()
	kinds := []events.NodeKind{events.Host, events.Switch, events.Router, events.Host, events.Host, events.Host}
	for i, kind := range kinds {
		guid := events.GUID(0x9e + i)
		lfts = append(lfts, ring.Keys(kind, &events.PortStatus{PortID: events.PortID{Node: guid}, GUID: guid}))
	}
	return lfts
}

func TestWhoIsInWhichPartition(t *testing.T) {
	for text, want := range map[string]string{
		somePartitions: "[0001 ffff] [ffff] [7fff] [8001 8010 7fff] " +
			"[0001 0010 7fff] [0001 0010 7fff]",
		"a=1: 0xa1;":                         "[ffff] [7fff] [7fff] [7fff 0001] [7fff] [7fff]",
		"Default: ALL=full, 0xa2=limited":    "[ffff] [ffff] [ffff] [ffff] [7fff] [ffff]",
		"Default=0xffff: ALL, SELF=limited;": "[ffff] [7fff] [7fff] [7fff] [7fff] [7fff]",
		"a=2: 0xa1=full, ALL_CAS, 0xa2=f;":   "[ffff 0002] [7fff] [7fff] [7fff 0002] [7fff 8002] [7fff 0002]",
		"3: ALL_ROUTERS=full, SELF, NONE;":   "[ffff 0003] [7fff] [7fff 8003] [7fff] [7fff] [7fff]",
		"a=1:; b: 0xa1; : 0xa2; b: 0xa3;":    "[ffff] [7fff] [7fff] [7fff 0002] [7fff 0003] [7fff 0002]",
		"a=1: 0xa1; b=0x100: 0xa1;":          "[ffff] [7fff] [7fff] [7fff 0100 0001] [7fff] [7fff]",
		"a=1,def=full: 0xa1; b=1: 0xa2;":     "[ffff] [7fff] [7fff] [7fff 8001] [7fff 0001] [7fff]",

		"a=1: 0xa1; b=2,indx0: 0xa1,0xa2; a=1,indx0: 0xa1; b=2: 0xa2;": "[ffff] [7fff] [7fff] " +
			"[0001 0002 7fff] [7fff 0002] [7fff]",
	} {
		if got := strings.ReplaceAll(fmt.Sprint(keysOf(partitionsOf(t, text))), "0x", ""); got != "["+want+"]" {
			t.Errorf("%q gives\n%s, not\n[%s]", text, got, want)
		}
	}
}

func TestStandingGroups(t *testing.T) {
	for text, want := range map[string][]string{
		somePartitions: {
			"{ff12:401b:ffff::ffff:ffff 0xffff 2843 4096 7 18 0 0 0 0}",
			"{ff12:401b:ffff::16 0xffff 2843 4096 7 18 0 0 0 0}",
			"{ff12::1 0xffff 3735928559 512 7 18 1 0 0 0}",
		},
		"a=1: ALL;":               nil,
		"a=1,ipoib: ;":            nil,
		"Default=0x7fff,ipoib: ;": {"{ff12:401b:ffff::ffff:ffff 0xffff 2843 2048 3 18 0 0 0 0}"},
		"a=1,ipoib: ALL; a=1,ipoib,mtu=5: mgid=ff12:401b::ffff:ffff;": {
			"{ff12:401b:8001::ffff:ffff 0x8001 2843 2048 3 18 0 0 0 0}",
		},
		"a=1,ipoib,Q_Key=7,TClass=8,FlowLabel=9,scope=5: ALL, mgid=ff12:601b:8001::2,scope=2;": {
			"{ff12:401b:8001::ffff:ffff 0x8001 7 2048 3 18 0 8 9 0}",
			"{ff12:601b:8001::2 0x8001 7 2048 3 18 0 0 9 0}", "{ff15:601b:8001::2 0x8001 7 2048 3 18 0 0 9 255}",
		},
	} {
		var got []string
		for _, partition := range partitionsOf(t, text) {
			for _, group := range partition.Groups {
				got = append(got, fmt.Sprint(group))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestPartitionsAsTheyAreSaved(t *testing.T) {
	want := partitionsOf(t, somePartitions)
	texts := saved(somePartitions)
	texts["another prompt"] = "root@head:/etc/opensm# cat partitions.conf\n" + somePartitions + "me@head:~$ \n"
	recase := strings.NewReplacer("ALL", "all", "full", "FULL", "Q_Key", "q_key", "mgid", "MGID", "0xa", "0XA")
	texts["letter case"] = recase.Replace(somePartitions)
	for how, text := range texts {
		if got := partitionsOf(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v", how, got)
		}
	}
}

func TestWrongPartitionsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "f: the file is empty",
		"# a=1: ALL;":                       "f: no line of it fits",
		"a=1: 0xa1;\n0xa2;":                 `f:2: "0xa2" is outside a partition`,
		"a=1,\nipoib: ALL;":                 `f:1: "a=1," is outside a partition`,
		"a=1: 0xa1\nb=2: 0xa2;":             `f:2: "b" is not a port's GUID`,
		"a=1: 0002c90300001235;":            `"0002c90300001235" is not a port's GUID`,
		"a=1: 0xa1 0xa2;":                   `"0xa1 0xa2" is not a port's GUID`,
		"a=1: ALL=;":                        `"" is not a membership`,
		"a=1: ALL=fool;":                    `"fool" is not a membership`,
		"a=0x10000: ALL;":                   "the P_Key takes a number from 0 to 65535",
		"a=1,mtu=4096: ALL;":                "5 for 4096",
		"a=1,rate=100: ALL;":                "rate takes a number",
		"a=1,sharp: ALL;":                   `"sharp" is not a flag of a partition`,
		"a=1: mgid=fe80::1;":                "is not a multicast GID",
		"a=1: mgid=ff12::1,ALL=full;":       `"ALL" is not a flag of a group`,
		"a=1:\nmgid=ff12:401b:8002::1;":     "f:2: group ff12:401b:8002::1 holds the P_Key 0x8002",
		"a=1: mgid=ff12:401b::1,mtu=5;":     "must have the mtu and rate of its partition",
		strings.Repeat(":;\n", 0x7fff):      "f:32767: no P_Key is left",
		"a:" + strings.Repeat("1\n", 1<<19): "than the limit of 500000",
	} {
		_, err := readPartitions(from(text))
		wantError(t, err, want)
	}
}

func FuzzPartitions(f *testing.F) {
	f.Add(somePartitions)
	f.Fuzz(func(t *testing.T, text string) {
		partitions, err := readPartitions(from(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("%v does not name the file", err)
			}
			return
		}
		for _, lft := range keysOf(partitions) {
			seen := map[events.PKey]bool{}
			for _, key := range lft {
				seen[key.Number()] = true
			}
			if len(seen) != len(lft) || seen[0] || !seen[events.DefaultPartition] {
				t.Errorf("no port may hold %v", lft)
			}
		}
	})
}

func TestAPartitionsSLIsLeftToQoS(t *testing.T) {
	partitions, warnings, err := LoadPartitions(file(t, "a=1,ipoib,sl=1: ALL;"))
	if err != nil || len(warnings) != 0 || partitions[1].SL != 1 || partitions[1].Groups[0].Level != 0 {
		t.Errorf("got %+v, %q, %v", partitions, warnings, err)
	}
}
