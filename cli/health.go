package cli

import (
	"time"

	"github.com/fabricctl/fabricctl/cli/internal/control"
	"github.com/fabricctl/fabricctl/events"
)

type healthCommands struct{}

type healthFlags struct {
	Counters time.Duration `default:"1m" help:"Time between readings of every port's error counters. 0 turns them off."`
}

func (f healthFlags) addFlaps(config *events.Config) error { return nil }

func (m *manager) takeHealthCalls(desk *control.Desk) error { return nil }
