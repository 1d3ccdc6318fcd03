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
	s := &story{T: t}
	s.do("fabric", nil)
	s.restartWith(keys)
	s.run(time.Second)
	return s
}

func (s *story) restartWith(keys hwbridge.Keys) {
	s.keys = keys
	s.restart()
}

// forgetLog leaves the devices to a manager with a new data directory.
func (s *story) forgetLog() { s.log = s.log[:1] }

func (s *story) requireRefusal(text string) {
	s.Helper()
	sets := s.devices.Writes().Sets
	var err error
	for steps := 0; steps < 1000 && err == nil; steps++ {
		err = s.bridge.Step()
	}
	if err == nil || !strings.Contains(err.Error(), text) || !strings.Contains(err.Error(), "--keys") {
		s.Fatalf("want a refusal with %q, got %v", text, err)
	}
	if s.devices.Writes().Sets != sets {
		s.Fatalf("a Set came before the refusal")
	}
}

func TestOmittedKeysAreRefusedBeforeAnySet(t *testing.T) {
	for protection, onTakeover := range []string{"[m_key]", "[m_key m_key_protection_level]", "M_Key"} {
		s := runningWith(t, siteKeys(uint8(protection)))
		s.restartWith(noKeys)
		s.requireRefusal("sm_key sa_key]")
		s.forgetLog()
		s.restartWith(noKeys)
		s.requireRefusal(onTakeover)
	}
}

func TestAnOmittedLineDoesNotLowerTheProtection(t *testing.T) {
	s := runningWith(t, siteKeys(2))
	partial := siteKeys(0)
	partial.Omitted = []events.KeyOption{events.MKeyProtection, events.MKeyLease}
	s.forgetLog()
	s.restartWith(partial)
	s.requireRefusal("[m_key_protection_level]")
}

func TestAnotherMKeyIsRefused(t *testing.T) {
	s := runningWith(t, siteKeys(0))
	s.restartWith(noKeys.Removed())
	s.requireRefusal("another M_Key")
}

func TestAStandbyDoesNotFallBackToTheDefaultSMKey(t *testing.T) {
	s := &story{T: t}
	s.do("fabric", nil)
	s.restartWith(noKeys)
	s.do("rival", []string{"host00004", "master"})
	s.run(2 * time.Second)
	s.devices.Port(s.node("host00004")).SetSMRank(0, siteSMKey)
	s.run(2 * time.Second)
	s.do("rival", []string{"host00004", "gone"})
	s.requireRefusal("[sm_key]")
}

func TestOneHostCannotStopAManagerWithoutKeys(t *testing.T) {
	s := runningWith(t, noKeys)
	s.do("tamper", []string{"host00003", "m-key", "9"})
	s.restart()
	s.run(time.Second)
	s.devices.Port(s.node("host00004")).SetSMRank(0, siteSMKey)
	for _, role := range []string{"master", "gone"} {
		s.do("rival", []string{"host00004", role})
		s.run(time.Minute)
	}
	s.requireRole("we", mad.Master)
}

func TestKeysAreRemovedOnRequest(t *testing.T) {
	s := runningWith(t, siteKeys(2))
	s.restartWith(siteKeys(2).Removed())
	s.run(time.Second)
	s.restartWith(noKeys)
	s.run(time.Second)
	s.requireSound()
	if !s.scribble("leaf1") {
		t.Error("a switch still has its M_Key")
	}
}

// smInfoWith asks for the manager's SMInfo with an M_Key. The result is zero if no answer comes.
func (s *story) smInfoWith(key mad.Key, method mad.Method) mad.SMInfo {
	from := mad.SMInfo{SMKey: siteSMKey, State: mad.Standby}
	request := mad.Packet{MAD: mad.NewSMP(mad.SubnLIDRouted, method, mad.AttrSMInfo, mad.Acknowledge, from.Encode())}
	request.SetMKey(key)
	s.answer, s.injected = mad.MAD{}, append(s.injected, request)
	s.run(100 * time.Millisecond)
	return mad.DecodeSMInfo(s.answer.Data())
}

func TestSMInfoChecksTheMKey(t *testing.T) {
	for protection, toStranger := range []string{"key", "no key", "no answer", "no answer"} {
		s := runningWith(t, siteKeys(uint8(protection)))
		for _, role := range []string{"master", "standby"} {
			var got []string
			for _, info := range []mad.SMInfo{
				s.smInfoWith(siteMKey, mad.Get), s.smInfoWith(siteMKey, mad.Set), s.smInfoWith(0, mad.Get), s.smInfoWith(0, mad.Set),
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
			s.devices.Port(s.node("host00004")).SetSMRank(9, siteSMKey)
			s.do("rival", []string{"host00004", "master"})
			s.run(2 * time.Second)
		}
	}
}
