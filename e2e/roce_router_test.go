package e2e

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce"
	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

// fullDisk refuses appends while it is set.
type fullDisk struct{ atomic.Bool }

func (d *fullDisk) Stored(stream.Head) {}

func (d *fullDisk) MakeRoom(int) error {
	if d.Load() {
		return errors.New("the disk is full")
	}
	return nil
}

func TestRoCEConnectionsOutlastALogOutageAndATakeover(t *testing.T) {
	t.Parallel()
	ctx, conn := t.Context(), must(nats.Connect(stockServer(t).ClientURL()))
	defer conn.Close()
	log := must(stream.Create(ctx, conn, events.DefaultFabric))
	fabric := rocetest.New(rocetest.Shape{Pods: 1, Leaves: 2, Hosts: 1, Spines: 4})
	must(must(log.Writer(ctx, events.ByEthernet("all"))).Append(ctx, time.Now(), 0, fabric.Report()))
	serve := func(disk *fullDisk) (*roce.Router, chan error) {
		router, ended := roce.NewRouter(fabric.Ask, slog.New(slog.DiscardHandler)), make(chan error, 1)
		go func() { ended <- router.Serve(ctx, log.KeptBy(disk).Shared(), ethernet.NewState(), 0) }()
		return router, ended
	}
	pair, open := events.Pair{From: fabric.Address(0), To: fabric.Address(1)}, []ethernet.Connection{}
	connect := func(router *roce.Router, id events.ConnectionID) {
		c := ethernet.Connection{ID: id, Job: "j", Pair: pair}
		c.Port = must(router.Report(ctx, "h", ethernet.HostReport{Asks: []ethernet.Connection{c}}))[0]
		must(router.Report(ctx, "h", ethernet.HostReport{InUse: []ethernet.Connection{c}}))
		open = append(open, c)
	}
	closeFirst := func(router *roce.Router) {
		must(router.Report(ctx, "h", ethernet.HostReport{Closed: []events.ConnectionID{open[0].ID}}))
		open = open[1:]
	}
	awaitLogged := func(when string) {
		state, load := ethernet.NewState(), rocetest.NewLoad(fabric)
		lacks := func(c ethernet.Connection) bool {
			flow := state.Connection(events.ConnectionKey{Host: "h", ID: c.ID})
			return flow == nil || flow.InUse.Port != c.Port || flow.InUse.Path == ""
		}
		briefly, cancel := context.WithTimeout(ctx, rig.Timeout)
		defer cancel()
		for event, err := range log.Follow(briefly, 0) {
			if err != nil {
				t.Fatalf("%s, the log has %v: %v", when, state.Open, err)
			}
			state.Apply(event)
			if len(state.Open["h"]) == len(open) && !slices.ContainsFunc(open, lacks) {
				break
			}
		}
		for _, c := range open {
			load.Add(pair, fabric.Path(pair, c.Port), +1)
		}
		if load.Busiest() != 1 {
			t.Errorf("%s, %d share a link", when, load.Busiest())
		}
	}

	disk := new(fullDisk)
	master, fenced := serve(disk)
	connect(master, 1)
	connect(master, 2)
	awaitLogged("at first")
	disk.Store(true)
	closeFirst(master)
	connect(master, 3)
	time.Sleep(300 * time.Millisecond) // for an append to fail
	connect(master, 4)
	disk.Store(false)
	awaitLogged("after an outage")

	disk.Store(true)
	closeFirst(master)
	connect(master, 5)
	standby, _ := serve(new(fullDisk))
	must(standby.Report(ctx, "h", ethernet.HostReport{Whole: true, InUse: open}))
	disk.Store(false)
	if err := <-fenced; !errors.Is(err, stream.ErrFenced) {
		t.Errorf("the former master ends with %v", err)
	}
	awaitLogged("after a takeover")
	connect(standby, 6)
	awaitLogged("with the last uplink taken")
}
