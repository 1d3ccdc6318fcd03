package probe

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

// byParity sends even ports by its first link and odd ones by its second, if they came in from a host.
type byParity struct{}

func (byParity) Links() []events.Name { return []events.Name{"even", "odd"} }

func (byParity) Exits(q Question, exits []Exit) error {
	for i, port := range q.Ports {
		if q.In == "host" {
			exits[i] = 1 + Exit(port%2)
		}
	}
	return nil
}

func TestAnswersFitTheirQuestionsAndAllElseIsRefused(t *testing.T) {
	pair := events.Pair{From: netip.MustParseAddr("10.0.0.1"), To: netip.MustParseAddr("fd00::1")}
	first := (&Question{pair, "host", []events.UDPPort{50001, 50002}}).Append(nil)
	message := (&Question{pair, "up", []events.UDPPort{50001}}).Append(first)
	answer, err := Answer(byParity{}, message)
	var reply Reply
	if _, bad := reply.Read(answer, 3); err != nil || bad != nil {
		t.Fatal(err, bad)
	}
	if got := fmt.Sprint(reply.Links, reply.Exits); got != "[even odd] [2 1 0]" {
		t.Error(got)
	}
	for length := 1; length < len(message); length++ {
		if _, err := Answer(byParity{}, message[:length]); err == nil && length != len(first) {
			t.Errorf("%d bytes of a question are answered", length)
		}
	}
	for length := range answer {
		if _, err := reply.Read(answer[:length], 3); err == nil {
			t.Errorf("%d bytes of an answer are taken", length)
		}
	}
	tooMany := Question{pair, "host", make([]events.UDPPort, MostPorts+1)}
	if _, err := Answer(byParity{}, tooMany.Append(nil)); err == nil {
		t.Error("a question past the limit is answered")
	}
}

func TestALinkWithALongNameIsRefused(t *testing.T) {
	for length, sound := range map[int]bool{64: true, 65: false} {
		answer := append([]byte{0, byte(length)}, slices.Repeat([]byte("x"), length)...)
		var reply Reply
		for range 2 {
			if _, err := reply.Read(answer, 0); (err == nil) != sound {
				t.Errorf("a name of %d bytes: %v", length, err)
			}
		}
	}
}
