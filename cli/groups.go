package cli

import "github.com/fabricctl/fabricctl/cli/internal/control"

type multicastCommands struct{}

func (m *manager) takeMulticastCalls(desk *control.Desk) error { return nil }
