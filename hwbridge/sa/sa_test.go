package sa

import (
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// chain is host0 (LID 1), switches A (3) and B (4), and host1 (2). The cable between the switches is the narrowest.
func chain() (state *projector.State, from, to mad.GID) {
	state = projector.NewState()
	state.Topology = shapes.FromCables("host0:A", "A:B", "B:host1")
	nodes := map[string]*fabric.Node{}
	for i, name := range []string{"host0", "host1", "A", "B"} {
		nodes[name], _ = state.Topology.Find(name)
		for port := range nodes[name].Addressed() {
			port.LID = events.LID(i + 1)
		}
		for i := range nodes[name].Ports {
			port := &nodes[name].Ports[i]
			port.State, port.MTU, port.Speed = events.Active, 4096, "HDR"
		}
	}
	a, b := nodes["A"], nodes["B"]
	a.Ports[2].Speed, b.Ports[1].Speed, a.Ports[2].MTU, b.Ports[1].MTU = "EDR", "EDR", 2048, 2048
	state.LFTs = fabric.LFTs{a.GUID: {255, 1, 2, 0, 2}, b.GUID: {255, 1, 2, 1, 0}}
	state.SLs = events.SLs{{Switch: min(a.GUID, b.GUID)}, {Switch: max(a.GUID, b.GUID), Digits: "3"}}
	gid := func(name string) mad.GID { return mad.GID{Prefix: mad.SubnetPrefix, GUID: nodes[name].Ports[1].GUID} }
	return state, gid("host0"), gid("host1")
}

func byMTU(selector mad.Selector, mtu mad.MTU) mad.PathRecord {
	return mad.PathRecord{Limits: mad.Limits{MTUSelector: selector, MTU: mtu}}
}

func byRate(selector mad.Selector, rate events.RateCode) mad.PathRecord {
	return mad.PathRecord{Limits: mad.Limits{RateSelector: selector, Rate: rate}}
}

func TestAPathHasTheSLAndTheNarrowestLink(t *testing.T) {
	const rate100, rate40, rate200 = 16, 7, 17
	state, from, to := chain()
	for _, c := range []struct {
		name   string
		query  mad.PathRecord
		by     mad.ComponentMask
		status mad.Status
		mtu    mad.MTU
		rate   events.RateCode
	}{
		{"as IPoIB asks", mad.PathRecord{PKey: 0x7fff}, mad.PathPKey, mad.OK, 4, rate100},
		{"another partition", mad.PathRecord{PKey: 0x8001}, mad.PathPKey, mad.NoRecords, 0, 0},
		{"another SL", mad.PathRecord{SL: 1}, mad.PathSL, mad.NoRecords, 0, 0},
		{"a smaller MTU", byMTU(mad.LessThan, 4), mad.PathMTU, mad.OK, 3, rate100},
		{"too large an MTU", byMTU(mad.Exactly, 5), mad.PathMTU, mad.NoRecords, 0, 0},
		{"a lower rate", byRate(mad.Exactly, rate40), mad.PathRate, mad.OK, 4, rate40},
		{"too high a rate", byRate(mad.GreaterThan, rate200), mad.PathRate, mad.NoRecords, 0, 0},
	} {
		c.query.SGID, c.query.DGID = from, to
		answer := ask(state, mad.Get, c.query, mad.PathSGID|mad.PathDGID|c.by)
		data, _ := answer.Query()
		got := mad.DecodePathRecord(data)
		right := got.MTU == c.mtu && got.Rate == c.rate && got.SL == 3 && got.DLID == 2
		if answer.Status() != c.status || c.status == mad.OK && !right {
			t.Errorf("%s: status %#x, %+v", c.name, uint16(answer.Status()), got)
		}
	}
}

func TestTablesAndStatuses(t *testing.T) {
	state, from, _ := chain()
	const header, record = 56, 64
	all := ask(state, mad.GetTable, mad.PathRecord{SGID: from}, mad.PathSGID)
	if len(all.Whole) != header+4*record {
		t.Errorf("the paths from one port take %d bytes", len(all.Whole))
	}
	many := ask(state, mad.Get, mad.PathRecord{SGID: from}, mad.PathSGID)
	if many.Status() != mad.TooManyRecords {
		t.Errorf("a Get that fits four paths: %v", many.Status())
	}
	unknown := ask(state, mad.Get, mad.PathRecord{}, mad.PathDGID)
	if unknown.Status() != mad.InvalidGID {
		t.Errorf("an unknown GID: %v", unknown.Status())
	}
	set := ask(state, mad.Set, mad.PathRecord{}, 0)
	if set.Status() != mad.Unsupported || !set.IsAnswer() {
		t.Errorf("a Set: %v", set.Status())
	}
}

func TestAQueryEndsWhileLFTsLoop(t *testing.T) {
	state, _, _ := chain()
	b, _ := state.Topology.Find("B")
	state.LFTs[b.GUID][2] = 1
	answer := ask(state, mad.Get, mad.PathRecord{SLID: 1, DLID: 2}, mad.PathSLID|mad.PathDLID)
	if answer.Status() != mad.NoRecords {
		t.Errorf("status %v", answer.Status())
	}
}

func TestOverloadDropsQueriesAndNeverAnswersBusy(t *testing.T) {
	state, from, _ := chain()
	f := newFixture(state)
	f.server.Take(joinOf(from))
	f.now = f.now.Add(joinTimeout)
	f.turn()
	if f.dropped.Load() != 1 || len(f.sent) != 0 {
		t.Errorf("of a join that waited too long, %d were dropped and %d answered", f.dropped.Load(), len(f.sent))
	}
	for range maxWaiting + 1 {
		f.server.Take(joinOf(from))
	}
	if f.dropped.Load() != 2 || len(f.sent) != 0 {
		t.Errorf("with a full queue, %d were dropped in all and %d answered", f.dropped.Load(), len(f.sent))
	}
}

func TestAPathOverXDRHasItsRate(t *testing.T) {
	for width, want := range map[events.Width]events.RateCode{1: 17, 2: 21, 4: 23, 8: 25} {
		state, from, to := chain()
		for _, node := range state.Topology.Nodes {
			for i := range node.Ports {
				node.Ports[i].Width, node.Ports[i].Speed = width, "XDR"
			}
		}
		data, _ := ask(state, mad.Get, mad.PathRecord{SGID: from, DGID: to}, mad.PathSGID|mad.PathDGID).Query()
		got := mad.DecodePathRecord(data).Rate
		if got != want {
			t.Errorf("%dxXDR has rate %d, not %d", width, got, want)
		}
	}
}
