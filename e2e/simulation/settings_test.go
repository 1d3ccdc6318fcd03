package simulation

import (
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
)

// A reload and a takeover each log all the settings, made from those that they read before.
func TestAReloadAndATakeoverKeepEachOthersSettings(t *testing.T) {
	const tenants = "Default,ipoib: ALL, SELF=full; a=0x10: @host00001=full, @host00002=full, @host00003=full;"
	for smps, late := 1, false; !late; smps += 16 {
		s := newStory(t, t.TempDir())
		s.do("fabric", nil)
		s.do("partitions", []string{tenants})
		w := s.w
		w.run(time.Second)
		s.do("new-log", nil)
		w.wire.triggers[w.wire.sent+smps] = func() {
			late = w.router.State().LastObservation() > 0
			w.configure(func(config *events.Config) { config.Engine = events.UpDown })
		}
		w.run(2 * time.Second)
		if engine := w.router.State().Config.Engine; engine != events.UpDown {
			t.Fatalf("after a reload at SMP %d the engine is %s", smps, engine)
		}
		s.do("pkeys", []string{"host00002", "7fff", "8010"})
	}
}
