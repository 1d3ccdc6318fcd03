package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/cli/internal/natsapi"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/router/roce"
)

var errServerLost = errors.New("the server went away")

// AskSwitches returns how the router reaches the bridges of Ethernet switches.
func AskSwitches(conn *nats.Conn, fabric events.Fabric) roce.Ask {
	return func(ctx context.Context, sw events.Name, question []byte) ([]byte, error) {
		if err := sw.Validate(); err != nil {
			return nil, err
		}
		answer, err := conn.RequestWithContext(ctx, probeSubject(fabric, sw), question)
		if err != nil {
			return nil, err
		}
		return answer.Data, nil
	}
}

// AnswerRouter has a switch's bridge take the router's questions. Where it fails, it sends an empty answer.
func AnswerRouter(conn *nats.Conn, fabric events.Fabric, sw events.Name, answer func([]byte) ([]byte, error)) error {
	_, err := conn.Subscribe(probeSubject(fabric, sw), func(question *nats.Msg) {
		data, _ := answer(question.Data)
		_ = question.Respond(data) // the router has a timeout
	})
	return err
}

func probeSubject(fabric events.Fabric, sw events.Name) string {
	return embedded.ProbeSubject(fabric, string(events.ByEthernet(sw)))
}

// RunSwitchBridge runs the bridge of an Ethernet switch. It outlasts the server: once that has been reached, it is
// sought again for as long as it takes.
func RunSwitchBridge(ctx context.Context, c *client.Client, bridge *ethernet.Switch) error {
	const retry = time.Second
	source, err := c.Connect(ctx, embedded.Bridge)
	for err == nil {
		err = serveSwitch(ctx, source, bridge)
		if !errors.Is(err, errServerLost) || ctx.Err() != nil {
			break
		}
		c.Logger.Warn("waiting for the server to come back")
		for err != nil && sleep(ctx, retry) {
			source, err = c.Connect(ctx, embedded.Bridge)
		}
	}
	if errors.Is(err, stream.ErrFenced) {
		return api.Fault(fmt.Errorf("%w: is another bridge running under the name %s?", err, bridge.Name))
	}
	return err
}

// serveSwitch runs a bridge for as long as a source's connection lasts, and then closes it.
func serveSwitch(ctx context.Context, s *client.Source, bridge *ethernet.Switch) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer s.Close()
	defer cancel()
	defer func() {
		if !s.Conn.IsConnected() || errors.Is(err, nats.ErrNoResponders) {
			err = errServerLost
		}
	}()
	s.Conn.SetClosedHandler(func(*nats.Conn) { cancel() })
	writer, err := s.Log.Writer(ctx, events.ByEthernet(bridge.Name))
	if err != nil {
		return err
	}
	if err := AnswerRouter(s.Conn, s.Log.Fabric(), bridge.Name, bridge.Answer); err != nil {
		return err
	}
	return bridge.Run(ctx, switchLog{natsapi.Client{Conn: s.Conn, Fabric: s.Log.Fabric()}, writer, bridge.Name})
}

type switchLog struct {
	master natsapi.Client
	writer *stream.Writer
	name   events.Name
}

func (l switchLog) Logged(ctx context.Context) (events.EthernetSwitch, error) {
	logged, err := api.RoCESwitch.Call(ctx, l.master, api.SwitchRequest{Name: l.name})
	if err != nil && !errors.Is(err, natsapi.ErrOtherVersion) {
		err = errServerLost
	}
	return logged, err
}

func (l switchLog) Append(ctx context.Context, seen *events.Ethernet) (events.Seq, error) {
	return l.writer.Append(ctx, time.Now(), 0, seen)
}
