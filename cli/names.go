package cli

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/formats"
)

type nameFlags struct {
	NodeNameMap string `placeholder:"FILE" predictor:"file" help:"Names for nodes by GUID, as OpenSM and ibnetdiscover read them."`
}

func (f nameFlags) names() ([]events.NodeName, error) {
	if !namesFile(f.NodeNameMap) {
		return nil, nil
	}
	return formats.LoadNames(f.NodeNameMap)
}

func (f nameFlags) addNames(config *events.Config) (err error) {
	config.Names, err = f.names()
	return err
}
