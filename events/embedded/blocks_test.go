package embedded

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

const (
	sampleEvents = 3
	sampleName   = "fabric_default-1"
)

func inspectBlock(block []byte) (valid int, found flaw) {
	parsed := parseBlock(block, sampleName)
	return len(parsed.records), parsed.flaw
}

// sampleBlock returns a file that JetStream wrote.
func sampleBlock(t testing.TB) []byte {
	dir := Dir(t.TempDir())
	err := dir.Compose(t.Context(), events.DefaultFabric, func(log *stream.Log) error {
		writer, err := log.Writer(t.Context(), events.ByServer)
		for n := 0; n < sampleEvents && err == nil; n++ {
			_, err = writer.Append(t.Context(), time.Now(), 0, &events.Rebalance{})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	block, err := os.ReadFile(filepath.Join(streamFolder(dir, events.DefaultFabric), "msgs", "1.blk"))
	if err != nil {
		t.Fatal(err)
	}
	if last, found := inspectBlock(block); last != sampleEvents || found != "" {
		t.Fatalf("the sound block has %d events, and the next %s it", last, found)
	}
	return block
}

func TestEveryFlippedBitOfABlockIsFoundInItsEvent(t *testing.T) {
	block := sampleBlock(t)
	for at := range block {
		before, _ := inspectBlock(block[:at])
		for bit := range 8 {
			block[at] ^= 1 << bit
			if last, found := inspectBlock(block); last != before || found == "" {
				t.Errorf("with bit %d of byte %d flipped, %d events pass as valid, not %d", bit, at, last, before)
			}
			block[at] ^= 1 << bit
		}
	}
}

// Only the events before a splice pass as valid.
func FuzzBlock(f *testing.F) {
	block := sampleBlock(f)
	f.Add(uint(0), uint(1), []byte{0xFF})
	f.Add(uint(20), uint(0), make([]byte, 40))
	f.Fuzz(func(t *testing.T, at, removed uint, put []byte) {
		at %= uint(len(block))
		spliced := bytes.Join([][]byte{block[:at], put, block[at+removed%(uint(len(block))-at):]}, nil)
		same := 0
		for same < min(len(block), len(spliced)) && block[same] == spliced[same] {
			same++
		}
		want, _ := inspectBlock(block[:same])
		if last, _ := inspectBlock(spliced); last != want {
			t.Errorf("%d events pass as valid, not %d", last, want)
		}
	})
}
