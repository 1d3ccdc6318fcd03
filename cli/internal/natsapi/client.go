package natsapi

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
)

// ErrOtherVersion is the error of a call whose answer cannot be trusted to mean what the caller expects.
var ErrOtherVersion = errors.New("the manager runs another version of fabricctl, and may have done what was asked: " +
	"restart it with this version, or use its own")

var errUnresponsive = errors.New("the manager stopped answering, and may or may not have done what was asked")

// A Client is an api.Caller that asks a fabric's manager.
type Client struct {
	Conn   *nats.Conn
	Fabric events.Fabric
}

// Call returns nats.ErrNoResponders if no manager takes the call.
func (c Client) Call(ctx context.Context, endpoint *api.Endpoint, request []byte) ([]byte, error) {
	inbox, err := c.Conn.SubscribeSync(c.Conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer inbox.Unsubscribe()
	if err := inbox.SetPendingLimits(-1, -1); err != nil { // a piece that was dropped would spoil the answer
		return nil, err
	}
	id := rand.Text()
	message := &nats.Msg{Subject: subject(c.Fabric, endpoint), Reply: inbox.Subject, Data: request}
	message.Header = nats.Header{callHeader: {id}}
	if err := c.Conn.PublishMsg(message); err != nil {
		return nil, err
	}
	if err := c.checkRights(ctx, message.Subject); err != nil {
		return nil, err
	}
	// A lost heartbeat is made up for by the next, and a lost cancellation by the lack of heartbeats.
	stop := every(heartbeatInterval, func() { _ = c.Conn.Publish(heartbeatSubject(c.Fabric), []byte(id)) })
	defer stop()
	answer, err := receive(ctx, inbox)
	if ctx.Err() != nil {
		_ = c.Conn.Publish(cancelSubject(c.Fabric), []byte(id))
	}
	return answer, err
}

// checkRights says whether the NATS server has turned a request down, which it tells only the connection.
func (c Client) checkRights(ctx context.Context, subject string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_ = c.Conn.FlushWithContext(ctx) // a lost connection shows in the answer
	last := c.Conn.LastError()
	if errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), subject) {
		return fmt.Errorf("these credentials may not ask %s: give the operator's with --creds", subject)
	}
	return nil
}

func receive(ctx context.Context, inbox *nats.Subscription) (answer []byte, err error) {
	for {
		soon, cancel := context.WithTimeout(ctx, serverTimeout)
		message, err := inbox.NextMsgWithContext(soon)
		cancel()
		switch {
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			return nil, errUnresponsive
		case err != nil:
			return nil, err
		case message.Header.Get(noticeHeader) != "":
			if len(message.Data) > 0 {
				api.Notify(ctx, string(message.Data))
			}
		case len(message.Data) > 0:
			answer = append(answer, message.Data...)
		case message.Header.Get(versionHeader) != version:
			return nil, ErrOtherVersion
		case message.Header.Get(micro.ErrorCodeHeader) != "":
			return nil, errorOf(message.Header, string(answer))
		default:
			return answer, nil
		}
	}
}

// every calls a function at an interval, until stop.
func every(interval time.Duration, do func()) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for {
			select {
			case <-time.After(interval):
				do()
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}
