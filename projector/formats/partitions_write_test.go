package formats

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/projector/fabric"
)

func TestWrittenPartitionsReadTheSame(t *testing.T) {
	const more = `b=0x21, indx0, sl=2, ipoib, TClass=3, FlowLabel=4: 0xa2; a=0x20, indx0: 0xa2, 0xa3; b=0x21: 0xa1;
		c=0x22: mgid=ff15::9, scope=5, scope=2, rate=7, TClass=1
		SELF=full;`
	given := partitionsOf(t, somePartitions+more)
	var text strings.Builder
	if err := WritePartitions(&text, given, fabric.NewTopology()); err != nil {
		t.Fatal(err)
	}
	again := partitionsOf(t, text.String())
	if !reflect.DeepEqual(keysOf(again), keysOf(given)) || len(again) != len(given) {
		t.Fatalf("ports have %v, and by this file %v:\n%s", keysOf(given), keysOf(again), &text)
	}
	for _, p := range given {
		for _, q := range again {
			if p.Key == q.Key && (p.Name != q.Name || p.SL != q.SL || !reflect.DeepEqual(p.Groups, q.Groups)) {
				t.Errorf("%+v reads as %+v:\n%s", p, q, &text)
			}
		}
	}
}
