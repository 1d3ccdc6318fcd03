package cli

import (
	"github.com/fabricctl/fabricctl/cli/internal/server"
)

type bridgeCommand struct {
	bridgeFlags
	loggerFlags
}

func (b *bridgeCommand) Run(c *call) error {
	if err := b.checkBridge(); err != nil {
		return err
	}
	options, err := b.bridgeOptions()
	if err != nil {
		return err
	}
	options.Logger = b.logger(c)
	return c.untilStopped(server.RunBridge(c.ctx, c.client, options))
}
