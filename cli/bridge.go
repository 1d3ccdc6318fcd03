package cli

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/projector"
)

type bridgeCommand struct {
	bridgeFlags
	loggerFlags
}

func (b *bridgeCommand) Run(c *call) error {
	if err := b.checkBridge(); err != nil {
		return err
	}
	keys, err := b.keys()
	if err != nil {
		return err
	}
	port, err := b.openPort()
	if err != nil {
		return err
	}
	defer port.Close()
	source, err := c.connect(embedded.IBBridge)
	if err != nil {
		return err
	}
	defer source.close()
	options, logger := b.bridgeOptions(keys), b.logger(c)
	options.State, err = source.state(projector.When{})
	if err != nil {
		return err
	}
	if config := options.State.Config; config.Source != events.FromUmad || config.Observe != b.Observe {
		return errors.New("start `fabricctl serve --no-bridge` first, and give --observe to both or to neither")
	}
	options.Transport, options.Logger, options.LogError = port, logger, source.Stalled
	// Only the server knows what it was given. What a plan has dealt with counts as left out.
	old := !options.State.Pending().Has(projector.Configured)
	options.LeftOut = hwbridge.LeftOut{Partitions: old, LMC: old || options.State.Config.LMC == 0, Prefix: old}
	options.OnUp = func(state *projector.State) { logger.Info(subnetUp, "seq", state.Seq, "engine", state.Routing.Engine) }
	var turns *tenure
	if !b.Observe {
		turns = &tenure{conn: source.conn, open: func() error { return nil }, close: func() {}}
	}
	return c.untilStopped(fault{runBridge(c.ctx, source.Log, turns, options)})
}
