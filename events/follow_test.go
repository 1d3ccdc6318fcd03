package events_test

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
)

// This and example_test.go are the programs that the manual of the first release shows. They must go on working as
// they are written.
func ExampleLog_Follow() {
	url, keyFile, stop := serveOneRepair()
	defer stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var lastSeen events.Seq = 1

	conn := ok(nats.Connect(url, ok(nats.NkeyOptionFromSeed(keyFile))))
	defer conn.Close()
	log, err := events.Open(ctx, conn, events.DefaultFabric)
	if err != nil {
		panic(err)
	}
	for event, err := range log.Follow(ctx, lastSeen) {
		if plan, ok := event.Body.(*events.Plan); ok {
			fmt.Println(event.Seq, plan.Reason, plan.Entries())
		}
		if err != nil {
			fmt.Println(err)
		}
		if event.Kind == events.KindApplied {
			cancel()
		}
	}
	// Output:
	// 2 a link went down 2
	// context canceled
}
