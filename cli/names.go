package cli

import "github.com/fabricctl/fabricctl/events"

type nameFlags struct {
	NodeNameMap string `placeholder:"FILE" help:"Names for nodes by GUID, as OpenSM and ibnetdiscover read them."`
}

func (f nameFlags) addNames(config *events.Config) error { return nil }
