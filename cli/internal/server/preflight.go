package server

import (
	"context"
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/preflight"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// Preflight only reads a fabric, and tells what serving it with these options would change or break.
func Preflight(ctx context.Context, c *client.Client, o Options) (*preflight.Report, error) {
	var devices devices
	defer devices.close()
	var err error
	if o.Mode == Umad {
		err = devices.openPort(o.Bridge.Port, true)
	} else {
		err = devices.simulate(o.Cabling)
	}
	if err != nil {
		return nil, err
	}
	state := projector.NewState()
	if o.Mode == Umad {
		logged := loggedState(ctx, c)
		if err := newSettings(o).checkEdits(logged); err != nil {
			return nil, err
		}
		o.Config, state.PartitionEdits = o.Given.Overlay(logged.Config, o.Config), logged.PartitionEdits
	}
	state.Apply(events.Event{Seq: 1, Body: &o.Config})
	options := o.Bridge.Options
	options.Transport, options.State, options.LeftOut = devices.transport, state, o.Given.LeftOut()
	options.Now, options.Logger = time.Now, o.Logger
	report, err := hwbridge.Inspect(ctx, options)
	if err != nil {
		return nil, api.Fault(err)
	}
	whatif.Forecast(state, report)
	return report, nil
}

// loggedState returns what a server would find in its log, if that is of a real fabric.
func loggedState(ctx context.Context, c *client.Client) *projector.State {
	if _, err := c.Data.Fabric(); errors.Is(err, embedded.ErrNoFabric) && c.NATS == "" {
		return projector.NewState()
	}
	var state *projector.State
	source, err := c.Read(ctx)
	if err == nil {
		defer source.Close()
		state, err = source.State(ctx, projector.When{})
	}
	if err != nil {
		c.Logger.Warn("the log's settings cannot be read, so this is as for an empty data directory", "why", err)
	}
	if err != nil || state.Config.Source != events.FromUmad {
		return projector.NewState()
	}
	return state
}
