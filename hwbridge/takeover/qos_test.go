package takeover

import (
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector/qos"
)

func TestAPortWithOtherTablesIsOddButNotOneWithLessRoom(t *testing.T) {
	holding := func(room uint8, vlOfSL1 events.VL) foundTables {
		found := foundTables{port: new(subnet.Port)}
		found.port.Info.VLArbLowCap = room
		found.Low, found.SL2VL[1] = qos.EqualShares(room).Low, vlOfSL1
		return found
	}
	read := []foundTables{holding(8, 2), holding(4, 1), holding(4, 1), holding(8, 1)}
	got := commonest(read)
	if got.port != read[3].port || !slices.Equal(got.odd, []*subnet.Port{read[0].port}) {
		t.Errorf("kept %+v, with %d odd ports", got.VLTables, len(got.odd))
	}
}
