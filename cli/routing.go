package cli

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// routingFlags are shared by serve and route.
type routingFlags struct {
	Engine       events.Engine `enum:"${engines}" default:"auto" help:"The routing engine: ${enum}."`
	Roots        string        `placeholder:"FILE" help:"OpenSM's root GUID file. Without it, roots are found."`
	Lanes        int           `placeholder:"N" help:"The most VLs that LASH may use, 1 to 15. The default is the least that the ports support."`
	ComputeNodes string        `placeholder:"FILE" help:"OpenSM's compute node GUID file."`
	IONodes      string        `name:"io-nodes" placeholder:"FILE" help:"OpenSM's I/O node GUID file."`
	LMC          int           `name:"lmc" placeholder:"N" help:"Give each new port of a host 2^N LIDs, 0 to 7. Ports that have LIDs keep them."`
	GUID2LID     string        `name:"guid2lid" placeholder:"FILE" help:"OpenSM's guid2lid, for the LIDs of ports that have none now or are absent."`
}

const emptyList = "the list is empty, and counts as no file"

func (f routingFlags) config(logger *slog.Logger) (config events.Config, err error) {
	config.Engine, config.Lanes = f.Engine, f.Lanes
	if f.Lanes < 0 || f.Lanes > int(events.NoSL) {
		return config, errors.New("--lanes takes 1 to 15")
	}
	config.LMC = uint8(f.LMC)
	if f.LMC < 0 || f.LMC > fabric.MaxLMC {
		return config, fmt.Errorf("--lmc takes 0 to %d", fabric.MaxLMC)
	}
	if namesFile(f.GUID2LID) {
		config.LIDs, err = formats.LoadGUID2LID(f.GUID2LID)
		if err == nil && len(config.LIDs) == 0 {
			logger.Warn(emptyList, "file", f.GUID2LID)
		}
	}
	for _, list := range []struct {
		path  string
		guids *[]events.GUID
	}{{f.Roots, &config.Roots}, {f.ComputeNodes, &config.Compute}, {f.IONodes, &config.IO}} {
		if namesFile(list.path) && err == nil {
			*list.guids, err = formats.LoadGUIDs(list.path)
			if err == nil && len(*list.guids) == 0 {
				logger.Warn(emptyList, "file", list.path)
			}
		}
	}
	return config, err
}
