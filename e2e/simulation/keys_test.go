package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

const siteMKey, siteSMKey, siteSAKey = 0x6d6b, 0x736d, 0x7361

// noKeys is what a manager has without --keys.
var noKeys = hwbridge.Keys{SMKey: 1, SAKey: 1, Omitted: []events.KeyOption{
	events.MKey, events.MKeyProtection, events.MKeyLease, events.SMKey, events.SAKey,
}}

func siteKeys(protection uint8) hwbridge.Keys {
	return hwbridge.Keys{MKey: siteMKey, Protection: protection, SMKey: siteSMKey, SAKey: siteSAKey}
}

func runningWith(t *testing.T, keys hwbridge.Keys) *story {
	s := newStory(t, t.TempDir())
	s.do("fabric", nil)
	restartWith(s, keys)
	s.w.run(time.Second)
	return s
}

func TestOmittedKeysAreRefusedBeforeAnySet(t *testing.T) {
	for protection, onTakeover := range []string{"[m_key]", "[m_key m_key_protection_level]", "M_Key"} {
		s := runningWith(t, siteKeys(uint8(protection)))
		restartWith(s, noKeys)
		requireRefusal(s, "sm_key sa_key]")
		forgetLog(s)
		restartWith(s, noKeys)
		requireRefusal(s, onTakeover)
	}
}

func TestAnOmittedLineDoesNotLowerTheProtection(t *testing.T) {
	s := runningWith(t, siteKeys(2))
	partial := siteKeys(0)
	partial.Omitted = []events.KeyOption{events.MKeyProtection, events.MKeyLease}
	forgetLog(s)
	restartWith(s, partial)
	requireRefusal(s, "[m_key_protection_level]")
}

func TestAnotherMKeyIsRefused(t *testing.T) {
	s := runningWith(t, siteKeys(0))
	restartWith(s, noKeys.Removed())
	requireRefusal(s, "another M_Key")
}

func TestAStandbyDoesNotFallBackToTheDefaultSMKey(t *testing.T) {
	s := newStory(t, t.TempDir())
	s.do("fabric", nil)
	restartWith(s, noKeys)
	s.do("sm", []string{"host00004", "master"})
	s.w.run(2 * time.Second)
	s.w.devices.Port(s.node("host00004")).SetSMRank(0, siteSMKey)
	s.w.run(2 * time.Second)
	s.do("sm", []string{"host00004", "gone"})
	requireRefusal(s, "[sm_key]")
}

func TestOneHostCannotStopAManagerWithoutKeys(t *testing.T) {
	s := runningWith(t, noKeys)
	s.do("tamper", []string{"host00003", "m-key", "9"})
	s.w.restart()
	s.w.run(time.Second)
	s.w.devices.Port(s.node("host00004")).SetSMRank(0, siteSMKey)
	for _, role := range []string{"master", "gone"} {
		s.do("sm", []string{"host00004", role})
		s.w.run(time.Minute)
	}
	requireRole(s, "we", mad.Master)
}

func TestKeysAreRemovedOnRequest(t *testing.T) {
	s := runningWith(t, siteKeys(2))
	restartWith(s, siteKeys(2).Removed())
	s.w.run(time.Second)
	restartWith(s, noKeys)
	s.w.run(time.Second)
	requireSound(s.w)
	if !blankLFT(s, "leaf1") {
		t.Error("a switch still has its M_Key")
	}
}

func TestSMInfoChecksTheMKey(t *testing.T) {
	for protection, toStranger := range []string{"key", "no key", "no answer", "no answer"} {
		s := runningWith(t, siteKeys(uint8(protection)))
		for _, role := range []string{"master", "standby"} {
			var got []string
			for _, info := range []mad.SMInfo{
				smInfoWith(s, siteMKey, mad.Get), smInfoWith(s, siteMKey, mad.Set),
				smInfoWith(s, 0, mad.Get), smInfoWith(s, 0, mad.Set),
			} {
				switch {
				case info.GUID == 0:
					got = append(got, "no answer")
				case info.SMKey == 0:
					got = append(got, "no key")
				case info.SMKey == siteSMKey:
					got = append(got, "key")
				}
			}
			if want := []string{"key", "key", toStranger, "no answer"}; !slices.Equal(got, want) {
				t.Errorf("a %s with protection %d gives %q, not %q", role, protection, got, want)
			}
			s.w.devices.Port(s.node("host00004")).SetSMRank(9, siteSMKey)
			s.do("sm", []string{"host00004", "master"})
			s.w.run(2 * time.Second)
		}
	}
}

func restartWith(s *story, keys hwbridge.Keys) {
	s.w.keys = keys
	s.w.restart()
}

// forgetLog leaves the devices to a manager with a new data directory.
func forgetLog(s *story) { s.w.log = s.w.log[:1] }

func requireRefusal(s *story, text string) {
	sets := s.w.devices.Writes().Sets
	var err error
	for steps := 0; steps < 1000 && err == nil; steps++ {
		err = s.w.bridge.Step()
	}
	if err == nil || !strings.Contains(err.Error(), text) || !strings.Contains(err.Error(), "--keys") {
		s.t.Fatalf("want a refusal with %q, got %v", text, err)
	}
	if s.w.devices.Writes().Sets != sets {
		s.t.Fatalf("a Set came before the refusal")
	}
}

// smInfoWith asks for the manager's SMInfo with an M_Key. The result is zero if no answer comes.
func smInfoWith(s *story, key mad.Key, method mad.Method) mad.SMInfo {
	from := mad.SMInfo{SMKey: siteSMKey, State: mad.Standby}
	request := mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, method, mad.AttrSMInfo, mad.Acknowledge, from.Encode())}
	request.SetMKey(key)
	s.w.wire.answer, s.w.wire.injected = mad.MAD{}, append(s.w.wire.injected, request)
	s.w.run(100 * time.Millisecond)
	return mad.DecodeSMInfo(s.w.wire.answer.Data())
}
