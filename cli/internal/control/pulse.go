package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// On a NATS server of its own, a manager can die and leave the caller's connection open. So a caller may ask
// for signs of life while it waits.
const (
	pulseName = "Pulse"
	pulse     = 2 * time.Second
	silence   = 10 * pulse
)

var errSilent = errors.New("the manager stopped answering, and may or may not have done what was asked")

func pulseHeader() nats.Header { return nats.Header{pulseName: {"true"}} }

// beat gives signs of life until stop, if the caller wants them. They are not empty, for that would end the answer.
func beat(request *nats.Msg) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for request.Header.Get(pulseName) != "" {
			select {
			case <-time.After(pulse):
				_ = request.RespondMsg(&nats.Msg{Header: pulseHeader(), Data: []byte(" ")}) // or the caller gives up
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

// refusal says whether the NATS server has turned a request down, which it tells only the connection.
func refusal(ctx context.Context, conn *nats.Conn, subject string) error {
	ctx, cancel := context.WithTimeout(ctx, pulse)
	defer cancel()
	_ = conn.FlushWithContext(ctx) // a lost connection shows in the answer
	if last := conn.LastError(); errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), subject) {
		return fmt.Errorf("these credentials may not ask %s: give the operator's with --creds", subject)
	}
	return nil
}

func nextPiece(ctx context.Context, inbox *nats.Subscription) (*nats.Msg, error) {
	for {
		soon, cancel := context.WithTimeout(ctx, silence)
		piece, err := inbox.NextMsgWithContext(soon)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return nil, errSilent
		}
		if err != nil || piece.Header.Get(pulseName) == "" {
			return piece, err
		}
	}
}
