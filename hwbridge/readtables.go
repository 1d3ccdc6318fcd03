package hwbridge

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// doubtTable keeps the survey from ending before a switch's table is read, or the switch is out of reach.
func (s *survey) doubtTable(d *device) { s.mark(d).unread = true }

func (s *survey) unreadTables() []*device {
	return slices.DeleteFunc(slices.Clone(s.view.switches), func(d *device) bool {
		return !d.reached || s.marks[d] == nil || !s.marks[d].unread
	})
}

// readTable finds what a switch really holds. Entries above its top do not forward, whatever they say.
func (s *survey) readTable(d *device, done func()) {
	var table fabric.Table
	var next func()
	next = func() {
		if entries := d.entries(); len(table) >= entries {
			s.tables[d.GUID], s.mark(d).unread = s.State.Tables[d.GUID].Diff(table[:entries]), false
			done()
			return
		}
		s.exchange.get(d.path, mad.AttrTableBlock, mad.Modifier(len(table)/events.BlockSize), func(data *mad.Data, err error) {
			if err != nil {
				s.miss(d)
				done()
				return
			}
			for _, entry := range data {
				table = append(table, events.Port(entry))
			}
			next()
		})
	}
	next()
}

// entries returns how much of a switch's table is in force.
func (d *device) entries() int {
	if d.info.Top == 0 {
		return 0
	}
	return min(int(min(d.info.Top, events.MaxLID))+1, int(d.info.Capacity))
}
