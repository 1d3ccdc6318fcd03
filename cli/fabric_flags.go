package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// none, in the place of a file or an address, clears a setting that would otherwise be kept.
const none = "none"

func namesFile(setting string) bool { return setting != "" && setting != none }

// routingFlags are shared by serve and route.
type routingFlags struct {
	Engine       events.Engine `enum:"${engines}" default:"auto" help:"The routing engine: ${enum}."`
	Roots        string        `placeholder:"FILE" help:"OpenSM's root GUID file. Without it, roots are found."`
	VLs          int           `name:"lanes" placeholder:"N" help:"The most VLs that LASH may use, 1 to 15. The default is the least that the ports support."`
	ComputeNodes string        `placeholder:"FILE" help:"OpenSM's compute node GUID file."`
	IONodes      string        `name:"io-nodes" placeholder:"FILE" help:"OpenSM's I/O node GUID file."`
	LMC          int           `name:"lmc" placeholder:"N" help:"Give each new port of a host 2^N LIDs, 0 to 7. Ports that have LIDs keep them."`
	GUID2LID     string        `name:"guid2lid" placeholder:"FILE" help:"OpenSM's guid2lid, for the LIDs of ports that have none now or are absent."`
}

const emptyList = "the list is empty, and counts as no file"

func (f routingFlags) config(logger *slog.Logger) (config events.Config, err error) {
	config.Engine, config.Lanes = f.Engine, f.VLs
	if f.VLs < 0 || f.VLs > int(events.NoSL) {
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

type prefixFlags struct {
	SubnetPrefix events.Prefix `placeholder:"HEX" help:"The upper half of every GID. Without it, the fabric keeps its own."`
}

type partitionFlags struct {
	Partitions string `placeholder:"FILE" predictor:"file" help:"OpenSM's partitions.conf, or none. Unset, they stay."`
}

func (f partitionFlags) addPartitions(config *events.Config, logger *slog.Logger) (err error) {
	if f.Partitions == none {
		config.Partitions = projector.OpenPartitions()
	} else if f.Partitions != "" {
		var warnings []string
		config.Partitions, warnings, err = formats.LoadPartitions(f.Partitions)
		for _, warning := range warnings {
			logger.Warn(warning)
		}
	}
	return err
}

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

type planFlags struct {
	Plan []string `placeholder:"FILE" predictor:"file" sep:"none" help:"A cabling plan: UFM's NDT, a CSV file of two ends, an earlier dump, or none. It may be repeated. Unset, it is the log's."`
}

func (f planFlags) cabling() ([]events.PlannedCable, error) {
	if slices.Equal(f.Plan, []string{none}) {
		return nil, nil
	}
	return formats.LoadPlans(f.Plan)
}

func (f planFlags) addCabling(config *events.Config) (err error) {
	config.Cabling, err = f.cabling()
	return err
}

type flapFlags struct {
	Flaps      int           `default:"10" help:"Quarantine a cable between switches once it has failed so often within --flap-window. 0 for never, not even for errors."`
	FlapWindow time.Duration `default:"5m" help:"The time in which --flaps counts."`
	FlapHold   time.Duration `default:"10m" help:"Release a quarantined cable when it has not failed for so long."`
}

const mostFlaps = 1000

func (f flapFlags) addFlaps(config *events.Config) error {
	switch {
	case f.Flaps < 0 || f.Flaps > mostFlaps:
		return fmt.Errorf("--flaps takes 1 to %d, or 0 for never", mostFlaps)
	case f.FlapWindow <= 0 || f.FlapHold <= 0:
		return errors.New("--flap-window and --flap-hold take a time above 0; --flaps 0 turns quarantines off")
	}
	config.Flaps = events.FlapPolicy{Failures: f.Flaps, Within: f.FlapWindow, Hold: f.FlapHold}
	return nil
}
