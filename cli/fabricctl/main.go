// Fabricctl is an event-sourced InfiniBand subnet manager.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/fabricctl/fabricctl/cli"
	"github.com/fabricctl/fabricctl/hwbridge/umad"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	status := cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	umad.ExitIfLoaded(status)
	os.Exit(status)
}
