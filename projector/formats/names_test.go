package formats

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

const someNames = `# GUID name
0x0000000000000b00 "rack 1 #2" # moved
0XC00	core one # no quotation marks
0000000000000a00 " gpu01 mlx5_0 "
783960380559360 "decimal"
0xb00 "second name"
0xd00
0xe00 # to be named
`

func TestLoadNames(t *testing.T) {
	want := []events.NodeName{
		{Node: 0xb00, Name: "rack 1 #2"}, {Node: 0xc00, Name: "core one"}, {Node: 0xa00, Name: "gpu01 mlx5_0"},
		{Node: 783960380559360, Name: "decimal"},
	}
	for name, text := range saved(someNames) {
		if got, err := LoadNames(file(t, text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for _, text := range []string{"", "# none yet\n"} {
		if got, err := readNames(from(text)); got != nil || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"cat: no such file\n":               "f: no line of it fits",
		"0xb00 a\n0xcOO b\n":                "f:2: expected a node's GUID",
		`"leaf" 0xb00`:                      "f:1: expected a node's GUID",
		`0xb00 "cut sh`:                     "f:1: the quotation marks",
		"0xb00 " + strings.Repeat("x", 256): "f:1: the name is longer",
	} {
		_, err := readNames(from(text))
		wantError(t, err, want)
	}
}

func TestWrittenFilesHaveTheMappedNames(t *testing.T) {
	topology := parse(t, plain)
	topology.Rename([]events.NodeName{{Node: 0xc00, Name: "top\x1b"}, {Node: 0xa00, Name: "gpu"}})
	want := strings.NewReplacer(`"spine"`, "\"top\ufffd\"", `"n1 mlx5_0" lid`, `"gpu" lid`).Replace(plain)
	if got := topologyText(t, topology); got != want {
		t.Errorf("got\n%s", got)
	}
	hosts := []events.PortID{{Node: 0xa00, Port: 1}}
	order := printed(t, func(w io.Writer) error { return WriteOrder(w, topology, hosts) })
	if order != "0x0003\tgpu\n" {
		t.Errorf("got %q", order)
	}
}

func FuzzNames(f *testing.F) {
	f.Add(someNames)
	f.Fuzz(func(t *testing.T, text string) {
		names, err := readNames(from(text))
		if err != nil || strings.Contains(text, "\x1b") { // one colour code can hide another
			return
		}
		var tidied strings.Builder
		for _, given := range names {
			fmt.Fprintf(&tidied, "%v \"%s\"\n", given.Node, given.Name)
		}
		if again, err := readNames(from(tidied.String())); err != nil || !slices.Equal(again, names) {
			t.Errorf("%q came back as %q, %v", names, again, err)
		}
	})
}
