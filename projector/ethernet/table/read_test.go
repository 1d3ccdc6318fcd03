package table

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `host a 10.0.1.1 l1:p1
host b 10.0.2.1 l2:p1
cable l1:up1 s1:p1
cable l1:up2 s2:p1
cable l1:up3 s3:p1 down
ports l1:up1 a b 49152-49154 0xC009
ports l1:up2 a 10.0.2.1 49155
ports l1:up2 * * 49152
`

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, err := readStream("t", strings.NewReader(sample))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(want.Samples[1].Exits, len(want.Switches), want.Switches[0].Links[3].Up)
	if got != "[{up1 [49152 49153 49154 49161]} {up2 [49155]}] 5 false" {
		t.Fatal(got)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	backwards := slices.Collect(strings.Lines(sample))
	slices.Reverse(backwards)
	for name, text := range map[string]string{
		"windows":     "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n\r\n"),
		"old mac":     strings.ReplaceAll(sample, "\n", "\r"),
		"utf-16":      wide,
		"spreadsheet": strings.ReplaceAll(sample, " ", ";"),
		"pasted":      "\x1b[32mme@box:~$\x1b[0m cat table\n" + strings.ReplaceAll(sample, " ", "\u00a0"),
		"capitals":    strings.NewReplacer("host a", "HOST A", "ports l1:up1 a", "Ports L1:UP1 A").Replace(sample),
		"backwards":   strings.Join(backwards, ""),
		"twice":       sample + sample,
	} {
		if got, err := readStream("t", strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\n%+v", name, err, got)
		}
	}
}

func TestATableHasTiersAndRails(t *testing.T) {
	const tall = sample + `host a 10.1.1.1 l3:p1
cable l3:up1 s1:p3
cable l3:up2 s1:p4
cable s1:up1 c1:p1
cable s1:up2 c2:p1
ports s1:up1 * * 49152
ports s1:up2 * * 49153
ports s1:p3 * * 49153
ports s1:p4 * * 49152
ports s1:up2 10.1.1.1 b 49152
`
	_, err := readStream("t", strings.NewReader(tall))
	if !strings.Contains(fmt.Sprint(err), "t:6: a has 2 addresses") {
		t.Error(err)
	}
	byAddress := strings.ReplaceAll(strings.ReplaceAll(tall, "up1 a", "up1 10.0.1.1"), "up2 a", "up2 10.0.1.1")
	all, err := readStream("t", strings.NewReader(byAddress))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(all.Hosts[0].Address, all.Hosts[0].Rails, all.Samples[2].Exits, all.Samples[3])
	const want = "10.0.1.1 [10.1.1.1] [{p3 [49153]} {p4 [49152]} {up1 [49152]} {up2 [49153]}] " +
		"{s1 {10.1.1.1 10.0.2.1} [{up2 [49152]}]}"
	if got != want {
		t.Error(got)
	}
	for _, line := range []string{"ports s1:up2 * * 49152", "ports s1:p4 * * 49153", "ports s1:p4 10.1.1.1 b 49152"} {
		_, err := readStream("t", strings.NewReader(byAddress+line))
		if !strings.Contains(fmt.Sprint(err), "t:19: port 4915") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestABadLineIsNamed(t *testing.T) {
	for line, says := range map[string]string{
		"cabel l2:up1 s1:p2":       "begins with host, cable or ports",
		"cable l2:up1":             "expected `cable",
		"cable l2:up1 s1":          "not SWITCH:LINK",
		"cable l2:up1 s1:p1":       "something else of s1:p1",
		"cable l2:up1 l2:up2":      "both ends",
		"host c 10.0.1.1 l1:p2":    "already a host's address",
		"host c 10.0.1 l1:p2":      "not a host's IP address",
		"host c 10.0.1.3 l1:up1":   "already has a cable",
		"ports l1:up2 a b 49152":   "already leaves by up1",
		"ports l1:up2 a b 4791":    "not a source port",
		"ports l1:up2 a c 49152":   "no host of this table",
		"ports l1:up2 a * 49152":   "only `* *`",
		"ports l1:up2 b a 49152":   "no line puts b on l1",
		"ports l1:up3 a b 49160":   "measure l1 again",
		"ports l1:up9 a b 49160":   "no line gives l1:up9 a cable",
		strings.Repeat("x", 1<<20): "longer than the limit",
	} {
		_, err := readStream("t", strings.NewReader(sample+line))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "t:9: ") || !strings.Contains(got, says) {
			t.Errorf("%.40s: %s", line, got)
		}
	}
	_, err := readStream("t", strings.NewReader("something else\n"))
	if !strings.Contains(fmt.Sprint(err), "no host and no cable") {
		t.Error(err)
	}
}
