// Package control carries commands and queries to a running server, over NATS.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
)

// An answer is JSON in as many messages as it needs, and then an empty message, which may carry an error.
const (
	errorHeader = "Error"
	pieceSize   = 512 << 10
)

// inboxes are where an answer may go: to a client, to one in another account, or to another manager.
var inboxes = []string{nats.InboxPrefix, "_R_.", embedded.ManagerInbox + "."}

// A Call is one thing that a server can be asked.
type Call[Request, Answer any] struct {
	Subject func(fabric events.Fabric, name string) string
	Name    string
}

// Ask makes the call. It returns nats.ErrNoResponders if no server takes it.
func (c Call[Request, Answer]) Ask(ctx context.Context, conn *nats.Conn, fabric events.Fabric, request Request) (answer Answer, err error) {
	text, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return answer, err
	}
	defer inbox.Unsubscribe()
	if err := conn.PublishMsg(&nats.Msg{Subject: c.Subject(fabric, c.Name), Reply: inbox.Subject, Header: pulseHeader(), Data: text}); err != nil {
		return answer, err
	}
	if err := refusal(ctx, conn, c.Subject(fabric, c.Name)); err != nil {
		return answer, err
	}
	for text = nil; ; {
		piece, err := nextPiece(ctx, inbox)
		if err != nil {
			return answer, err
		}
		if len(piece.Data) > 0 {
			text = append(text, piece.Data...)
		} else if piece.Header.Get(errorHeader) != "" {
			return answer, errors.New(string(text))
		} else {
			return answer, json.Unmarshal(text, &answer)
		}
	}
}

// A Desk answers one fabric's calls, each in its own goroutine, since some wait.
type Desk struct {
	ctx    context.Context
	stop   context.CancelFunc
	conn   *nats.Conn
	fabric events.Fabric
	busy   sync.RWMutex // read-held by each call
	taken  []*nats.Subscription
}

// NewDesk returns a desk that takes no calls yet.
func NewDesk(ctx context.Context, conn *nats.Conn, fabric events.Fabric) *Desk {
	ctx, stop := context.WithCancel(ctx)
	return &Desk{ctx: ctx, stop: stop, conn: conn, fabric: fabric}
}

// Close cancels the calls under way, and waits for them.
func (d *Desk) Close() {
	for _, call := range d.taken {
		_ = call.Unsubscribe() // it fails only when the connection has closed
	}
	d.stop()
	d.busy.Lock()
	defer d.busy.Unlock()
}

// Serve has a desk take this call.
func (c Call[Request, Answer]) Serve(d *Desk, handle func(context.Context, Request) (Answer, error)) error {
	answer := func(text []byte) ([]byte, error) {
		d.busy.RLock()
		defer d.busy.RUnlock()
		var request Request
		if err := errors.Join(d.ctx.Err(), json.Unmarshal(text, &request)); err != nil {
			return nil, err
		}
		result, err := handle(d.ctx, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
	call, err := d.conn.Subscribe(c.Subject(d.fabric, c.Name), func(request *nats.Msg) {
		if !slices.ContainsFunc(inboxes, func(prefix string) bool { return strings.HasPrefix(request.Reply, prefix) }) {
			return // the answer goes out with the server's rights, so it must not go into the log
		}
		go func() {
			stop := beat(request)
			text, err := answer(request.Data)
			stop()
			respond(request, text, err)
		}()
	})
	if err == nil {
		d.taken = append(d.taken, call)
	}
	return err
}

// respond ignores failures: the caller then sees its connection close.
func respond(request *nats.Msg, text []byte, err error) {
	end := nats.NewMsg(request.Reply)
	if errors.Is(err, context.Canceled) {
		err = errors.New("the server is stopping")
	}
	if err != nil {
		text = []byte(err.Error())
		end.Header.Set(errorHeader, "true")
	}
	for piece := range slices.Chunk(text, pieceSize) {
		_ = request.Respond(piece)
	}
	_ = request.RespondMsg(end)
}
