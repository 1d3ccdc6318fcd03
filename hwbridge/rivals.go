package hwbridge

import (
	"maps"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// managerKey is OpenSM's default. With another, it would ignore us and become a second master.
const managerKey = 1

// rivalPatience is how long a master may be too busy to answer, while its port still claims a manager.
const rivalPatience = 30 * time.Second

// ruler is the last master that answered, and when.
type ruler struct {
	guid  events.GUID
	heard time.Time
}

func (b *Bridge) smInfo() mad.SMInfo {
	return mad.SMInfo{GUID: b.view.origin.guid, Key: managerKey, Activity: b.exchange.sent, State: b.role}
}

// askManager calls back if the manager at a port is one to whom we must defer: a master, or one that is
// starting as we are and outranks us.
func (b *Bridge) askManager(p *port, rules func()) {
	path, reachable := b.view.pathTo(p)
	if !reachable {
		return
	}
	b.exchange.ask(&request{path: path, method: mad.Get, attribute: mad.AttrSMInfo, data: b.smInfo().Encode(), reply: func(data *mad.Data, err error) {
		if err != nil {
			if p.guid == b.ruler.guid && b.Now().Sub(b.ruler.heard) < rivalPatience {
				rules()
			}
			return
		}
		other := mad.DecodeSMInfo(data)
		if other.State == mad.Master || other.State == mad.Discovering && b.role != mad.Master && other.Outranks(b.smInfo()) {
			b.ruler = ruler{p.guid, b.Now()}
			rules()
		}
	}})
}

// findRival settles who is master, before anything is written.
func (s *survey) findRival() error {
	if !s.view.unpolled || s.rival != nil {
		return nil
	}
	s.view.unpolled = false
	for _, end := range slices.SortedFunc(maps.Keys(s.view.managers), events.End.Compare) {
		s.askManager(s.view.managers[end], func() { s.rival = s.view.managers[end] })
	}
	if err := s.exchange.finish(); err != nil {
		return err
	}
	if s.role = mad.Master; s.rival != nil {
		s.role = mad.NotActive // not Standby, to which a master might hand over
		s.Logger.Warn("another manager is master: nothing is written until it stops", "port", s.rival.name(), "guid", s.rival.guid)
	}
	return nil
}

// standBy watches the other master, and starts afresh once it is gone.
func (b *Bridge) standBy(due bool) error {
	b.traps.dismiss()
	if !due {
		return nil
	}
	rules := false
	path, _ := b.view.pathTo(b.rival)
	b.exchange.get(path, mad.AttrPortInfo, b.rival.modifier(), func(data *mad.Data, err error) {
		if err == nil && mad.DecodePortInfo(data).Capabilities&mad.IsManager != 0 {
			b.askManager(b.rival, func() { rules = true })
		}
	})
	if err := b.exchange.finish(); err != nil || rules {
		return err
	}
	b.Logger.Info("the other master no longer answers as one", "port", b.rival.name())
	return b.discover()
}
