package cli

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// routingFlags are shared by serve and route.
type routingFlags struct {
	Engine       events.Engine `enum:"auto,ftree,updn" default:"auto" help:"The routing engine: ${enum}."`
	Roots        string        `placeholder:"FILE" help:"OpenSM's root GUID file. Without it, roots are found."`
	ComputeNodes string        `placeholder:"FILE" help:"OpenSM's compute node GUID file."`
	IONodes      string        `name:"io-nodes" placeholder:"FILE" help:"OpenSM's I/O node GUID file."`
}

func (f routingFlags) config() (config events.Config, err error) {
	config.Engine = f.Engine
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
