package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
)

// handleSignals keeps SIGHUP and SIGPIPE from killing the process, until stop. A write to a closed pipe then fails.
// A daemon goes on after both, and serve reloads at SIGHUP.
// Any other command ends, but not before it has cleaned up.
func (c *call) handleSignals(command any) (stop func()) {
	pipes := make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)
	logger := c.daemonLogger(command)
	if logger == nil && signal.Ignored(syscall.SIGHUP) { // under nohup
		return func() {}
	}
	if logger == nil {
		c.ctx, stop = signal.NotifyContext(c.ctx, syscall.SIGHUP)
		return stop
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	if _, reloads := command.(*serveCommand); reloads {
		c.hangups = hangups
		return func() {}
	}
	ctx, stop := context.WithCancel(c.ctx)
	go func() {
		for {
			select {
			case <-hangups:
				logger.Info("SIGHUP is ignored: settings are read only at the start")
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

// daemonLogger returns nil unless the fabric depends on the command for as long as it runs.
func (c *call) daemonLogger(command any) *slog.Logger {
	switch command := command.(type) {
	case *serveCommand:
		return command.loggerFlags.logger(c)
	case *bridgeCommand:
		return command.loggerFlags.logger(c)
	case *roceSwitch, *roceHost:
		return c.logger()
	}
	return nil
}
