package embedded_test

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
)

func TestEachKeyAppendsOnlyWhatItsRoleMay(t *testing.T) {
	const fabric = events.DefaultFabric
	dir := embedded.Dir(t.TempDir())
	server, err := embedded.Serve(dir, fabric, "127.0.0.1:0", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	leaf := events.ByEthernet("leaf1.example")
	for _, c := range []struct {
		role    embedded.Role
		subject string
		allowed bool
	}{
		{embedded.Bridge, fabric.Subject(leaf, events.KindEthernet), true},
		{embedded.Bridge, fabric.Subject(leaf, events.KindDelivered), true},
		{embedded.Bridge, fabric.Subject(leaf, events.KindSteering), false},
		{embedded.Bridge, fabric.Subject(events.ByBridge, events.KindObservation), false},
		{embedded.Bridge, fabric.Subject(events.ByRouter, events.KindEthernet), false},
		{embedded.Bridge, embedded.CommandSubject(fabric, "roce.add"), false},
		{embedded.IBBridge, fabric.Subject(events.ByBridge, events.KindObservation), true},
		{embedded.IBBridge, fabric.Subject(events.ByRouter, events.KindPlan), false},
		{embedded.IBBridge, fabric.Subject(leaf, events.KindEthernet), false},
		{embedded.IBBridge, embedded.CommandSubject(fabric, "drain"), false},
		{embedded.Reader, embedded.TurnSubject(fabric), false},
		{embedded.Operator, embedded.CommandSubject(fabric, "roce.add"), true},
		{embedded.Operator, fabric.Subject(leaf, events.KindEthernet), false},
		{embedded.Reader, fabric.Subject(leaf, events.KindEthernet), false},
	} {
		key, err := dir.Credentials(c.role)
		if err != nil {
			t.Fatal(err)
		}
		conn, err := nats.Connect(server.URL(), key, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(conn.Publish(c.subject, nil), conn.Flush()); err != nil {
			t.Fatal(err)
		}
		if refusal := conn.LastError(); (refusal == nil) != c.allowed {
			t.Errorf("%s on %s: %v", c.role, c.subject, refusal)
		}
		conn.Close()
	}
}
