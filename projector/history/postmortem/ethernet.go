package postmortem

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/drawing"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
)

func (c *chapter) tellEthernet(log history.Log, record *history.Record, job events.Name) error {
	before, badBefore := log.State(record.ID - 1)
	after, badAfter := log.State(record.Last)
	if err := cmp.Or(badBefore, badAfter); err != nil {
		return err
	}
	inventory := projector.EthernetInventory(after)
	if earlier := projector.EthernetInventory(before); len(earlier.Cables) > len(inventory.Cables) {
		inventory = earlier
	}
	marks := drawing.EthernetMarks{}
	for _, change := range c.Changes {
		if change.Failure() {
			marks[change.At.Name] = drawing.Failed
		}
	}
	overlay := marks.Overlay(inventory)
	for _, pair := range c.Examples {
		old, now := record.Ways(pair, job)
		c.Routes = append(c.Routes, route{pair, wayOfFlow(pair, old), wayOfFlow(pair, now)})
	}
	if len(c.Routes) > 0 {
		overlay.Before, overlay.After = c.Routes[0].Old.stops, c.Routes[0].New.stops
	}
	c.Drawing = drawing.OfEthernet(inventory).Draw(&overlay)

	peers := map[events.LinkEnd]events.LinkEnd{}
	for _, cable := range projector.EthernetInventory(after).Cables {
		peers[cable.Cable[0]], peers[cable.Cable[1]] = cable.Cable[1], cable.Cable[0]
	}
	ends := func(end events.LinkEnd) (from, to string) { return end.String(), peers[end].String() }
	c.Load = chartLoad(before.Ethernet.Wiring().Loads(), after.Ethernet.Wiring().Loads(), events.LinkEnd.Compare, ends)
	return nil
}

func wayOfFlow(pair history.Pair, flow ethernet.Way) way {
	w := way{Broke: cmp.Or(flow.Broke, flow.Unknown), stops: drawing.StopsOfWay(pair.From.Name, pair.To.Name, flow)}
	for _, hop := range flow.Hops {
		w.Exits = append(w.Exits, hop.Switch.String()+":"+cmp.Or(hop.Out.String(), "?"))
	}
	return w
}
