package logclient_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge/logclient"
	"github.com/fabricctl/fabricctl/projector"
)

type lease struct{ held bool }

func (l *lease) Held() bool                      { return l.held }
func (l *lease) End()                            { l.held = false }
func (l *lease) Connected() bool                 { return true }
func (l *lease) LastHeard(events.GUID) time.Time { return time.Time{} }

func (l *lease) Begin(context.Context) (events.Seq, error) {
	l.held = true
	return 0, nil
}

func newClient(shared logclient.Lease) *logclient.Client {
	return logclient.New(logclient.Config{
		Log: new(logclient.Memory), State: projector.NewState(), Lease: shared, Now: time.Now,
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyTheHolderOfTheLeaseTakesRequests(t *testing.T) {
	shared := new(lease)
	c := newClient(shared)
	must(t, c.Publish(0, new(events.Sweep)))
	must(t, c.Acquire(events.PortID{Node: 1}))
	must(t, c.Publish(0, new(events.Sweep)))
	request, ok := c.NextRequest()
	if !ok || request.Seq != 2 {
		t.Fatalf("the first request is event %d", request.Seq)
	}
	c.Release()
	if shared.held || c.Writable() {
		t.Fatal("the lease is still held")
	}
}

func TestAnotherSMsObservationFencesTheHolder(t *testing.T) {
	c := newClient(new(lease))
	must(t, c.Acquire(events.PortID{Node: 1}))
	must(t, c.Publish(0, &events.Observation{Origin: events.PortID{Node: 1}}))
	err := c.Publish(0, &events.Observation{Origin: events.PortID{Node: 2}})
	if !errors.Is(err, stream.ErrFenced) {
		t.Fatalf("the error is %v", err)
	}
}

func TestNothingIsWritableUntilACallThatWasGivenUpHasEnded(t *testing.T) {
	c, gaveUp, release := newClient(nil), errors.New("gave up"), make(chan struct{})
	c.Async = true
	c.WhileBlocked = func() error {
		c.GiveUpAfter(0)
		return gaveUp
	}
	err := c.Call(func() error {
		<-release
		return nil
	})
	if err != gaveUp || c.Recovered() || c.Writable() || !c.Unavailable() {
		t.Fatalf("error %v, writable %t", err, c.Writable())
	}
	close(release)
	for !c.Recovered() {
		time.Sleep(time.Millisecond)
	}
	if !c.Writable() || c.Blocked() {
		t.Fatal("the log has not recovered")
	}
}
