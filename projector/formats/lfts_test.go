package formats

import (
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

const none = events.NoRoute

var (
	someLFTs = fabric.LFTs{0xb00: {none, 0, 7, 1, 7}, 0xc00: {none, 2, 0, none, 1}}
	dumped   = strings.ReplaceAll(`Unicast lids [0x0-0x4] of switch Lid 1 guid 0x0000000000000b00 (leaf #1):
  Lid  Out   Destination
       Port     Info_
0x0001 000_
0x0002 007_
0x0003 001_
0x0004 007_
4 valid lids dumped_
Unicast lids [0x0-0x4] of switch Lid 2 guid 0x0000000000000c00 (spine):
  Lid  Out   Destination
       Port     Info_
0x0001 002_
0x0002 000_
0x0004 001_
3 valid lids dumped_
`, "_", " ")
)

func lftsText(t testing.TB, topology *fabric.Topology, lfts fabric.LFTs) string {
	return printed(t, func(w io.Writer) error { return WriteLFTs(w, topology, lfts) })
}

func TestWriteLFTsDependsOnlyOnEntries(t *testing.T) {
	padded := fabric.LFTs{0xb00: append(someLFTs[0xb00][:5:5], none, none), 0xc00: someLFTs[0xc00], 0xd00: {1}}
	for _, lfts := range []fabric.LFTs{someLFTs, padded} {
		if got := lftsText(t, parse(t, plain), lfts); got != dumped {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestDumpsReadAlike(t *testing.T) {
	dumps := saved(dumped)
	dumps["capitals"] = strings.ToUpper(dumped)
	dumps["destinations"] = replace(dumped, `^0x.*`, "$0: (Switch portguid 0x0000000000000b00: 'leaf #1')")
	dumps["directed"] = replace(dumped, `Lid \d guid`, "DR path slid 0; dlid 0; 0,1,7 guid")
	withLID0 := replace(dumped, `^0x0001`, "0x0000 255 : (path #0 - illegal port)\n$0")
	dumps["all entries"] = replace(withLID0, `valid `, "")
	dumps["no counts"] = replace(dumped, `^.*dumped`, "ibroute: iberror: failed")
	dumps["OpenSM"] = replace(replace(replace(dumped, `0x0-0x4`, "0-4"), `^0x.*`, "$0# Switch"), `^\d valid`, "4")
	fdbs := replace(dumped, `^Uni.*guid (\w+).*`, "dump_ucast_routes: Switch $1\n0x0005 : UNREACHABLE")
	dumps["fdbs"] = replace(replace(fdbs,
		`^(0x\w+) (\d+)`, "$1 : $2  : 01   : yes"), `^.*dumped`, "")
	dumps["ibdiagnet"] = replace(dumps["fdbs"], `^dump_ucast.*`, "osm_ucast_mgr_$0\nPLFT_NUM: 0")
	dumps["lent"] = printed(t, func(w io.Writer) error { return WriteOpenSMLFTs(w, parse(t, plain), someLFTs) })
	dumps["multicast too"] = dumped +
		"Multicast mlids [0xc000-0xc3ff] of switch Lid 2 guid 0xc00 (spine):\n0xc000   x x\n"
	dumps["a stranger too"] = dumped +
		"Unicast lids [0x0-0x1] of switch Lid 9 guid 0xd00 ():\n0x0001 001\n1 valid lids dumped\n"
	for name, text := range dumps {
		if got, err := LoadLFTs(file(t, text), parse(t, plain)); err != nil || !reflect.DeepEqual(got, someLFTs) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestOpenSMsLFTsNameThePortOfEachLID(t *testing.T) {
	topology := parse(t, strings.Replace(plain, "lid 4 lmc 0", "lid 6 lmc 1", 1))
	lfts := fabric.LFTs{0xb00: {3, 0, none, 9, 1, 1, 7, 1, 1}}
	want := `Unicast lids [0-7] of switch Lid 1 guid 0x0000000000000b00 ('leaf #1'):
0x0001 000 # portguid 0x0000000000000b00
0x0006 007 # portguid 0x0000000000000a02
0x0007 001 # portguid 0x0000000000000a02
7 lids dumped
Unicast lids [0-7] of switch Lid 2 guid 0x0000000000000c00 ('spine'):
7 lids dumped
`
	if got := printed(t, func(w io.Writer) error { return WriteOpenSMLFTs(w, topology, lfts) }); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestBadLFTs(t *testing.T) {
	for want, text := range map[string]string{
		"f: the file is empty":                          "",
		"f: no line of it fits":                         plain,
		"f: none of its 2 LFTs":                         strings.ReplaceAll(dumped, "0x00000", "0x10000"),
		"f:9: the LFT of spine has no end":              strings.TrimSuffix(dumped, "1 \n3 valid lids dumped \n"),
		"f:7: the LFT of leaf #1 should have 4 entries": replace(dumped, `^0x0003.*\n`, ""),
		"f:16: leaf #1 already has an LFT, on line 1":   dumped + dumped,
		"f:6: LID 0x2 already leads to port 7":          strings.Replace(dumped, "0x0003", "0x0002", 1),
		"f:5: expected a LID up to 0xbfff":              strings.Replace(dumped, "007", "700", 1),
		"f:6: expected a LID up to 0xbfff":              strings.Replace(dumped, "0x0003", "0xc003", 1),
		"f:1: an LFT entry with no":                     "0x0001 001",
		"f:1: the heading lacks":                        "Unicast lids [0x0-0x4] of sw",
	} {
		_, err := readLFTs(from(text), parse(t, plain))
		wantError(t, err, want)
	}
}

func TestLFTsNeedAddresses(t *testing.T) {
	for want, topology := range map[string]string{
		"f: no port of the topology has a LID":                replace(plain, `lid \d`, "lid 0"),
		"f: the topology gives LID 3 to both n1 mlx5_0:1 and": replace(plain, `lid 4`, "lid 3"),
	} {
		_, err := readLFTs(from(dumped), parse(t, topology))
		wantError(t, err, want)
	}
}

func FuzzTables(f *testing.F) {
	f.Add(dumped)
	topology := parse(f, plain)
	f.Fuzz(func(t *testing.T, text string) {
		lfts, err := readLFTs(from(text), topology)
		if err != nil {
			return
		}
		once := lftsText(t, topology, lfts)
		lfts, err = readLFTs(from(once), topology)
		if err != nil || lftsText(t, topology, lfts) != once {
			t.Errorf("wrote\n%s\nwhich came back as %v, %v", once, lfts, err)
		}
	})
}

func BenchmarkTables(b *testing.B) {
	tree, lfts := shapes.Tree3(12, 18), fabric.LFTs{}
	for guid, node := range tree.Nodes {
		if node.IsSwitch() {
			lfts[guid] = make(fabric.LFT, len(tree.Nodes))
			node.Ports[0].LID = events.LID(len(lfts))
		}
	}
	text := lftsText(b, tree, lfts)
	for name, run := range map[string]func() error{
		"write": func() error { return WriteLFTs(io.Discard, tree, lfts) },
		"read":  func() error { _, err := readLFTs(from(text), tree); return err },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
