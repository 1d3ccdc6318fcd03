package cli

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// routingFlags are shared by serve and route.
type routingFlags struct {
	Engine       events.Engine `enum:"auto,ftree,updn,lash" default:"auto" help:"The routing engine: ${enum}."`
	Roots        string        `placeholder:"FILE" help:"OpenSM's root GUID file. Without it, roots are found."`
	Lanes        int           `placeholder:"N" help:"The most lanes that LASH may use, 1 to 15. The default is the least that the ports support."`
	ComputeNodes string        `placeholder:"FILE" help:"OpenSM's compute node GUID file."`
	IONodes      string        `name:"io-nodes" placeholder:"FILE" help:"OpenSM's I/O node GUID file."`
}

func (f routingFlags) config() (config events.Config, err error) {
	if config.Engine, config.Lanes = f.Engine, f.Lanes; f.Lanes < 0 || f.Lanes > int(events.NoLevel) {
		return config, errors.New("--lanes takes 1 to 15")
	}
	for _, list := range []struct {
		path  string
		guids *[]events.GUID
	}{{f.Roots, &config.Roots}, {f.ComputeNodes, &config.Compute}, {f.IONodes, &config.IO}} {
		if list.path != "" && err == nil {
			*list.guids, err = formats.LoadGUIDs(list.path)
		}
	}
	return config, err
}
