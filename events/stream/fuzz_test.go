package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

// sealText gives any text the checksum that lets it reach the decoders.
func sealText(content string) []byte {
	return []byte(`{"sum":"` + string(wire.Checksum([]byte(content))) + `",` + content)
}

// Whatever other writers than the manager store, each message ends up in one event that can be printed.
func FuzzMessagesOfOtherWriters(f *testing.F) {
	line := func(fields, data string) string {
		return fmt.Sprintf(`"schema":1,"kind":"observed.ethernet","author":"a",%s,"data":%s}`+"\n", fields, data)
	}
	first, second := line(`"part":1,"parts":2`, `{"gone":["a"]}`), line(`"part":2,"parts":2`, `{"gone":["b"]}`)
	for _, seed := range []string{
		first + second, first + first + second, second + first, first + "junk\n" + second,
		first + line(`"part":2,"parts":2`, `7`),
		line(`"time":"2026-05-17T03:12:00+24:00"`, `{}`),
		line(`"prev":"0"`, `{"hosts":[{"address":"x"}]}`),
		line(`"schema":2`, `{`),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		chain := wire.NewChain(events.DefaultFabric, 0)
		var next events.Seq = 1
		check := func(done []wire.Entry, err error) {
			if err != nil {
				t.Fatal(err)
			}
			for _, event := range done {
				if event.Messages[0].Seq != next || event.Seq != next+events.Seq(len(event.Messages)-1) {
					t.Fatalf("event %d follows %d", event.Seq, next-1)
				}
				next = event.Seq + 1
				decoded, err := decode(event)
				_, unprintable := json.Marshal(decoded)
				if err != nil || unprintable != nil {
					t.Fatal(err, unprintable)
				}
			}
		}
		for line := range strings.Lines(text) {
			raw := sealText(strings.TrimSuffix(line, "\n"))
			subject := events.DefaultFabric.Subject("a", events.KindEthernet)
			check(chain.Add(wire.Parse(events.DefaultFabric, chain.Last()+1, subject, time.Time{}, raw)))
		}
		check(chain.End())
		if next != chain.Last()+1 {
			t.Errorf("%d messages went in, and %d came out", chain.Last(), next-1)
		}
	})
}

// sampleExport returns a file of three events, and their data.
func sampleExport() (file []byte, data []string) {
	file, _ = json.Marshal(newExportHead(events.DefaultFabric, 0))
	tail := exportTail{Fabric: events.DefaultFabric}
	for seq := events.Seq(1); seq <= 3; seq++ {
		data = append(data, fmt.Sprintf(`{"user":"user%d"}`, seq))
		header := wire.Header{Schema: wire.Schema, Kind: events.KindRebalance, Author: events.ByServer}
		m, _ := wire.Seal(wire.Frame{Header: header, Prev: tail.End.Sum}, []byte(data[seq-1]))
		file, tail.End = fmt.Appendf(file, "\n%s%d,%s", `{"seq":`, seq, m.Raw[1:]), Head{seq, m.Sum}
	}
	closing, _ := json.Marshal(tail)
	return fmt.Appendf(file, "\n%s", closing), data
}

func readExport(file []byte) (data []string, _ error) {
	for event, err := range Exported("log", bytes.NewReader(file)) {
		if err != nil {
			return data, err
		}
		data = append(data, string(event.Data))
	}
	return data, nil
}

// A file that was spliced yields the first of its events, and all of them unless it ends with an error.
func FuzzExport(f *testing.F) {
	whole, want := sampleExport()
	f.Add(uint(0), uint(0), []byte("\ufeff$ fabricctl export -\r\n"))
	f.Add(uint(100), uint(200), []byte("\n"+tailOpens))
	f.Fuzz(func(t *testing.T, at, removed uint, put []byte) {
		at %= uint(len(whole))
		got, err := readExport(bytes.Join([][]byte{whole[:at], put, whole[at+removed%(uint(len(whole))-at):]}, nil))
		if !strings.HasPrefix(strings.Join(want, ""), strings.Join(got, "")) || err == nil && len(got) != len(want) {
			t.Errorf("read %v: %v", got, err)
		}
	})
}

func TestEveryFlippedBitAndCutOfAnExportIsDamage(t *testing.T) {
	whole, _ := sampleExport()
	for at := range whole {
		harmed := [][]byte{whole[:max(at, bytes.IndexByte(whole, '\n'))]}
		for bit := range 8 {
			harmed = append(harmed, bytes.Clone(whole))
			harmed[bit+1][at] ^= 1 << bit
		}
		for _, file := range harmed {
			if _, err := readExport(file); !errors.As(err, new(*events.Damage)) {
				t.Errorf("%v\n%s", err, file)
			}
		}
	}
}
