package natsapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
)

const fabric = events.DefaultFabric

type answerFunc func(ctx context.Context, request []byte) ([]byte, error)

func (f answerFunc) Call(ctx context.Context, _ *api.Endpoint, request []byte) ([]byte, error) {
	return f(ctx, request)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A rig is a server on the embedded NATS server, and a client with a reader's rights.
type rig struct {
	Client
	manager  *nats.Conn
	withdraw func()
}

func newRig(t *testing.T, callerTimeout time.Duration, answer answerFunc) rig {
	t.Parallel()
	dir := embedded.Dir(t.TempDir())
	broker := must(embedded.Serve(dir, fabric, "127.0.0.1:0", slog.New(slog.DiscardHandler)))
	t.Cleanup(broker.Close)
	server := NewServer(broker.Conn, fabric)
	server.callerTimeout = callerTimeout
	t.Cleanup(server.Close)
	withdraw := must(server.Offer(answer))
	conn := must(nats.Connect(broker.URL(), must(dir.Credentials(embedded.Reader))))
	t.Cleanup(conn.Close)
	return rig{Client{conn, fabric}, broker.Conn, withdraw}
}

func TestAnAnswerOverThePayloadLimitArrivesWithItsNotices(t *testing.T) {
	var large []byte
	for n := 0; len(large) < 20<<20; n++ {
		large = fmt.Append(large, n, " ")
	}
	r := newRig(t, time.Hour, func(ctx context.Context, _ []byte) ([]byte, error) {
		api.Notify(ctx, "working")
		return large, nil
	})
	if int64(len(large)) <= r.Conn.MaxPayload() {
		t.Fatal("the answer fits in a message")
	}
	var notices string
	ctx := api.WithNotices(t.Context(), func(line string) { notices += line })
	got, err := r.Call(ctx, api.Hosts.Endpoint, nil)
	if err != nil || !bytes.Equal(got, large) || notices != "working" {
		t.Errorf("got %d of %d bytes, and the notices %q: %v", len(got), len(large), notices, err)
	}
}

func TestAnErrorKeepsItsTextAndItsKind(t *testing.T) {
	damage := &events.Damage{Seq: 7, Problem: "is missing"}
	failures := []error{errors.New("two\nlines"), api.Fault(errors.New("broken")), fmt.Errorf("stop: %w", damage)}
	r := newRig(t, time.Hour, func(_ context.Context, request []byte) ([]byte, error) {
		return nil, failures[request[0]]
	})
	for n, want := range failures {
		_, got := r.Call(t.Context(), api.Hosts.Endpoint, []byte{byte(n)})
		if got.Error() != want.Error() || api.IsFault(got) != api.IsFault(want) {
			t.Errorf("got %#v for %#v", got, want)
		}
		if found, ok := errors.AsType[*events.Damage](got); ok != api.IsDamage(want) || ok && *found != *damage {
			t.Errorf("got the damage %v for %v", found, want)
		}
	}
	plain := must(r.Conn.RequestWithContext(t.Context(), subject(fabric, api.Hosts.Endpoint), []byte{1}))
	if string(plain.Data) != "broken" || plain.Header.Get(micro.ErrorCodeHeader) != "500" {
		t.Errorf("a plain request gets %q with %v", plain.Data, plain.Header)
	}
}

// A slowCall answers an empty request at once, and any other when it is released.
type slowCall struct {
	began, release chan struct{}
	ended          chan error
}

func newSlowCall() slowCall {
	return slowCall{make(chan struct{}), make(chan struct{}), make(chan error, 1)}
}

func (s slowCall) answer(ctx context.Context, request []byte) ([]byte, error) {
	if len(request) > 0 {
		close(s.began)
		select {
		case <-s.release:
		case <-ctx.Done():
			s.ended <- context.Cause(ctx)
		}
	}
	return []byte("done"), ctx.Err()
}

func TestASlowCallDelaysNoOtherAndEndsWhenCancelled(t *testing.T) {
	slow := newSlowCall()
	r := newRig(t, time.Hour, slow.answer)
	ctx, cancel := context.WithCancel(t.Context())
	go r.Call(ctx, api.WhatIf.Endpoint, []byte("slow"))
	<-slow.began
	if got := must(r.Call(t.Context(), api.WhatIf.Endpoint, nil)); string(got) != "done" {
		t.Errorf("the other call gets %q", got)
	}
	cancel()
	if cause := <-slow.ended; cause != errCallerGone {
		t.Errorf("it ended since %v", cause)
	}
}

func TestACallEndsWhenItsCallerDiesAndNoSooner(t *testing.T) {
	const timeout = 4 * heartbeatInterval
	slow := newSlowCall()
	r := newRig(t, timeout, slow.answer)
	go r.Call(t.Context(), api.WhatIf.Endpoint, []byte("slow"))
	<-slow.began
	select {
	case cause := <-slow.ended:
		t.Fatalf("it ended while its caller waited: %v", cause)
	case <-time.After(timeout + heartbeatInterval):
	}
	r.Conn.Close()
	if cause := <-slow.ended; cause != errCallerGone {
		t.Errorf("it ended since %v", cause)
	}
}

func TestACallUnderWayOutlastsTheOffer(t *testing.T) {
	slow := newSlowCall()
	r := newRig(t, time.Hour, slow.answer)
	go func() {
		<-slow.began
		r.withdraw()
		close(slow.release)
	}()
	if got := must(r.Call(t.Context(), api.Hosts.Endpoint, []byte("slow"))); string(got) != "done" {
		t.Errorf("it gets %q", got)
	}
	r.manager.Flush()
	if _, err := r.Call(t.Context(), api.Hosts.Endpoint, nil); !errors.Is(err, nats.ErrNoResponders) {
		t.Errorf("the next call gets %v", err)
	}
}

// Such a manager ignores the fields that it does not know, and so answers another question.
func TestTheAnswerOfAnEarlierReleaseIsRefused(t *testing.T) {
	r := newRig(t, time.Hour, nil)
	r.withdraw()
	must(r.manager.Subscribe(subject(fabric, api.Incidents.Endpoint), func(request *nats.Msg) {
		request.Respond([]byte("[]"))
		request.Respond(nil)
	}))
	r.manager.Flush()
	if _, err := r.Call(t.Context(), api.Incidents.Endpoint, nil); err != ErrOtherVersion {
		t.Errorf("got %v", err)
	}
}
