package madclient_test

import (
	"errors"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
)

// A port responds to every SMP, except that it loses the first few.
type port struct {
	now   time.Time
	lose  int
	sent  []mad.Packet
	inbox []mad.Packet
	most  int // responses that were waiting at once
}

func (p *port) Send(packet *mad.Packet, _ time.Duration) error {
	p.sent = append(p.sent, *packet)
	if !packet.ExpectsAnswer() {
		return nil
	}
	if p.lose > 0 {
		p.lose--
		return nil
	}
	response := *packet
	response.Answer(mad.OK)
	p.inbox = append(p.inbox, response)
	p.most = max(p.most, len(p.inbox))
	return nil
}

func (p *port) Receive(packet *mad.Packet, wait time.Duration) (bool, error) {
	if len(p.inbox) == 0 {
		p.now = p.now.Add(wait)
		return false, nil
	}
	*packet, p.inbox = p.inbox[0], p.inbox[1:]
	return true, nil
}

func newClient() (*madclient.Client, *port) {
	p := &port{now: time.Unix(1e9, 0)}
	now := func() time.Time { return p.now }
	return madclient.New(madclient.Config{Transport: p, Now: now, Window: 3, MKey: 7}), p
}

func get(t *testing.T, c *madclient.Client) (outcome error) {
	c.Get(nil, mad.AttrNodeInfo, 0, func(_ *mad.Data, err error) { outcome = err })
	if err := c.Finish(); err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestTheWindowIsFilledAndNeverExceeded(t *testing.T) {
	c, p := newClient()
	replies := 0
	for range 10 {
		c.Get(nil, mad.AttrNodeInfo, 0, func(*mad.Data, error) { replies++ })
	}
	err := c.Finish()
	if err != nil || replies != 10 || p.most != 3 {
		t.Fatalf("%d replies, %d in flight, error %v", replies, p.most, err)
	}
}

func TestALostSMPIsSentAgainWithANewTID(t *testing.T) {
	c, p := newClient()
	p.lose = 1
	err := get(t, c)
	if err != nil || len(p.sent) != 2 || p.sent[0].TID() == p.sent[1].TID() || c.Stats.Lost.Load() != 1 {
		t.Fatalf("%d sent, %d lost, error %v", len(p.sent), c.Stats.Lost.Load(), err)
	}
}

func TestATimeoutTakesMoreAttemptsWhereSMPsGetLost(t *testing.T) {
	attempts := func(lostBefore int) int {
		c, p := newClient()
		p.lose = lostBefore
		get(t, c)
		p.lose, p.sent = 1000, nil
		if err := get(t, c); err != madclient.ErrTimeout {
			t.Fatalf("the reply is %v", err)
		}
		return len(p.sent)
	}
	clean, lossy := attempts(0), attempts(2)
	if clean != madclient.MinAttempts || lossy <= clean {
		t.Fatalf("%d attempts on a clean fabric, and %d on a lossy one", clean, lossy)
	}
}

func TestASetThatBeforeSetRefusesIsNotSent(t *testing.T) {
	c, p := newClient()
	refusal := errors.New("not master")
	c.Hooks.BeforeSet = func() error { return refusal }
	c.Set(nil, mad.AttrLFT, 0, mad.Data{}, nil)
	err := c.Finish()
	if err != refusal || len(p.sent) > 0 {
		t.Fatalf("%d sent, error %v", len(p.sent), err)
	}
}

func TestAfterAPauseTheHookSendsFirst(t *testing.T) {
	c, p := newClient()
	c.Hooks.AfterPause = func() error { return get(t, c) }
	c.Set(nil, mad.AttrLFT, 0, mad.Data{}, func(*mad.Data, error) {})
	p.now = p.now.Add(time.Second)
	err := c.Finish()
	if err != nil || len(p.sent) != 2 || p.sent[0].Method() != mad.Get || p.sent[1].Method() != mad.Set {
		t.Fatalf("%d sent, error %v", len(p.sent), err)
	}
}

func TestATrapIsDeliveredAndRepressed(t *testing.T) {
	c, p := newClient()
	traps := 0
	c.Hooks.Trap = func(*mad.Packet) { traps++ }
	p.inbox = []mad.Packet{{MAD: mad.NewSMP(mad.SubnLIDRouted, mad.Trap, mad.AttrNotice, 0, mad.Data{})}}
	err := c.Listen(0)
	if err != nil || traps != 1 || len(p.sent) != 1 || p.sent[0].Method() != mad.TrapRepress {
		t.Fatalf("%d traps, %d sent, error %v", traps, len(p.sent), err)
	}
}
