package cli

import (
	"errors"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector"
)

type bridgeCommand struct {
	Port     string        `placeholder:"ADAPTER[:PORT]" help:"The port to use, such as mlx5_0:1. Needed if there are several."`
	Window   int           `default:"4" help:"Management packets in flight, 1 to 64."`
	Sweep    time.Duration `default:"10s" help:"Time between sweeps, which find what no trap told."`
	Counters time.Duration `default:"1m" help:"Time between readings of every port's error counters. 0 turns them off."`
	masteryFlags
	loggerFlags
}

func (b *bridgeCommand) Run(c *call) error {
	if err := b.checkMastery(); err != nil {
		return err
	}
	keys, err := b.keys()
	if err != nil {
		return err
	}
	port, err := b.openPort(b.Port)
	if err != nil {
		return err
	}
	defer port.Close()
	source, err := c.connect(embedded.Bridge)
	if err != nil {
		return err
	}
	defer source.close()
	options, logger := b.bridgeOptions(keys), b.logger(c)
	if options.State, err = source.state(projector.When{}); err != nil {
		return err
	}
	if config := options.State.Config; config.Source != events.FromUmad || config.Observe != b.Observe {
		return errors.New("start `fabricctl serve --no-bridge` first, and give --observe to both or to neither")
	}
	options.Transport, options.Logger, options.Window, options.Sweep, options.Count = port, logger, b.Window, b.Sweep, b.Counters
	options.OnUp = func(state *projector.State) { logger.Info(subnetUp, "seq", state.Seq, "engine", state.Routing.Engine) }
	var turns *tenure
	if !b.Observe {
		turns = &tenure{conn: source.conn, open: func() error { return nil }, close: func() {}}
	}
	return c.untilStopped(fault{runBridge(c.ctx, source.Log, turns, options)})
}
