package mad

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

// The samples are spelled byte by byte from the specification's tables, so that they do not lean on the codec.
func sample(digits string) (data Data) {
	bytes, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	if err != nil {
		panic(err)
	}
	copy(data[:], bytes)
	return data
}

var activeNDR = sample(`0102030405060708 fe80000000000000 0123 0001 02004842 0000 0000 07 13 13 10
	74 52 02 47 53 40 00 08 08 05 f2 40 0000 0000 0000 01 12 10 88 0000 00000000 0430 8f 0f`)

func TestPortInfo(t *testing.T) {
	p := DecodePortInfo(&activeNDR)
	width, speed := p.Link(p.CapabilityMask)
	addressed := p.LID == 0x123 && p.LMC == 2 && p.MasterSMLID == 1 && p.MasterSMSL == 3 && p.LocalPort == 7
	linked := p.State == Active && p.NeighborMTU.Bytes() == 4096 && p.OperationalVLs.Count() == 8
	if !addressed || !linked || p.CapabilityMask&IsSM == 0 || width != 2 || speed != "NDR" {
		t.Errorf("%+v %dx%s", p, width, speed)
	}
	if _, speed := p.Link(0); speed != "QDR" {
		t.Errorf("without the capability the speed is %s", speed)
	}
	want := activeNDR // but for the enabled widths and speeds, and both states
	want[29], want[32], want[33], want[35], want[63] = 0, 0x70, 0x02, 0x40, 0
	if got := p.AsIs().Encode(); got != want {
		t.Errorf("a Set that changes nothing is\n%x, not\n%x", got, want)
	}
}

func TestNotices(t *testing.T) {
	for digits, want := range map[string]Notice{
		"81000002 0080 0011 0000 0011":         {true, events.TrapLinkState, 0x11, 0x11, 0},
		"81000002 0081 0011 0000 0000 0012 07": {true, events.TrapLinkIntegrity, 0x11, 0x12, 7},
		"81000002 0082 0011 0000 0000 0012 08": {true, events.TrapBufferOverrun, 0x11, 0x12, 8},
		"81000002 0083 0011 0000 0000 0012 41": {true, events.TrapFlowControl, 0x11, 0x12, 65},
		"84000001 0090 0013 0000 0000 0013 00": {true, events.TrapLocalChange, 0x13, 0x13, 0},
		"84000001 0091 0013 0000 0000 0013 00": {true, events.TrapSystemImage, 0x13, 0x13, 0},
		"010002c9 0080 0014 0000 0099":         {Issuer: 0x14},
	} {
		if data := sample(digits); DecodeNotice(&data) != want {
			t.Errorf("%s is %+v", digits, DecodeNotice(&data))
		}
	}
}

func TestALocalChangeNamesItsCapabilities(t *testing.T) {
	got := LocalChange(TypeOf(events.Host), PortInfo{LID: 0x13, CapabilityMask: 0x50c04a})
	if want := sample("84000001 0090 0013 0000 0000 0013 0000 0050c04a"); got != want {
		t.Errorf("got %x", got)
	}
}

func TestADirectedAnswerKeepsItsWayBack(t *testing.T) {
	m := NewSMP(SubnDirectedRoute, Set, AttrSMInfo, 0, Data{})
	m.SetDRPath(DRPath{1, 7})
	m[6], m[8] = 3, 0xab // the hop pointer, and the kernel's half of the transaction
	m.Answer(Unsupported)
	got := hex.EncodeToString(m[:9])
	if got != "01810181800c0302ab" || m.Status() != Unsupported || len(m.DRPath()) != 2 {
		t.Errorf("the answer begins %s", got)
	}
}

// FuzzAttributes checks that writing back what was read changes no bit that a device gave.
func FuzzAttributes(f *testing.F) {
	f.Add(activeNDR[:])
	f.Fuzz(func(t *testing.T, bytes []byte) {
		var data Data
		copy(data[:], bytes)
		knownState := data[32]&0xf <= byte(Active)
		if DecodeSwitchInfo(&data).Encode() != data || knownState && DecodePortInfo(&data).Encode() != data {
			t.Errorf("%x changed", data)
		}
		notice, node := DecodeNotice(&data), DecodeNodeInfo(&data)
		data = notice.Encode()
		if DecodeNotice(&data) != notice {
			t.Errorf("%+v changed", notice)
		}
		data = node.Encode()
		if DecodeNodeInfo(&data) != node {
			t.Errorf("%+v changed", node)
		}
	})
}
