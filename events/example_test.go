package events_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
)

// subscribe prints each table entry that a switch takes after an event. To resume, give it the event before
// the latest plan or observation, since a wave only names its plan.
func subscribe(ctx context.Context, url, keyFile string, after events.Seq) error {
	key, err := nats.NkeyOptionFromSeed(keyFile) // DATA/keys/reader.nk
	if err != nil {
		return err
	}
	conn, err := nats.Connect(url, key) // DATA/server.url
	if err != nil {
		return err
	}
	defer conn.Close()
	log, err := events.Open(ctx, conn, events.DefaultFabric)
	if err != nil {
		return err
	}
	plans := map[events.Seq]*events.Plan{}
	for event, err := range log.History(ctx, after) { // or log.Follow, to wait for more
		if err != nil {
			return err
		}
		switch body := event.Body.(type) {
		case *events.Observation:
			clear(plans) // news ends them
			show(event.Seq, body.Tables, nil)
		case *events.Plan:
			plans[event.Seq] = body
		case *events.Applied:
			if plan := plans[body.Plan]; plan != nil {
				show(event.Seq, plan.TablesOf(body.Wave), body.Exceptions)
			}
		}
	}
	return nil
}

func show(seq events.Seq, changes []events.TableChange, failed []events.Exception) {
	for _, change := range changes {
		for lid, port := range change.Runs.All() {
			inDoubt := func(e events.Exception) bool {
				return e.Node == change.Switch && slices.Contains(e.Blocks, lid.Block())
			}
			if !slices.ContainsFunc(failed, inDoubt) {
				fmt.Printf("event %d: switch %v sends LID %d out of port %d\n", seq, change.Switch, lid, port)
			}
		}
	}
}

// A subscriber needs this package, the NATS client and the reader's key.
func Example_subscriber() {
	url, keyFile, stop := serveOneRepair()
	defer stop()
	if err := subscribe(context.Background(), url, keyFile, 0); err != nil {
		fmt.Println(err)
	}
	// Output:
	// event 1: switch 0x00000000000000a1 sends LID 7 out of port 1
	// event 3: switch 0x00000000000000a1 sends LID 7 out of port 2
}
