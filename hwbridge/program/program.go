// Package program writes what the router decided into the devices, one wave of a plan at a time. Every write can
// be repeated. There is a file for each attribute.
package program

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector"
)

// Config is what a Programmer is given.
type Config struct {
	MADs   *madclient.Client
	Subnet *subnet.Subnet
	State  *projector.State
	Keys   subnet.Keys
	Logger *slog.Logger
}

// A Programmer compares the state's decisions with the subnet, and sends the Sets that close the gap. It records
// the responses in the subnet.
type Programmer struct {
	config Config
	warned map[string]bool // the settings that some port did not take
}

// New returns a Programmer.
func New(config Config) *Programmer { return &Programmer{config, map[string]bool{}} }

// ApplyWave writes the next wave of the plan under way, or of a background plan as much as it can before it is
// interrupted. It says how that went, and returns the ports whose Sets failed; port 0 stands for a switch's LFT or MFT.
func (pr *Programmer) ApplyWave(interrupted func() bool) (ack projector.Ack, failed []*subnet.Port, err error) {
	plan := pr.config.State.UnderWay()
	w := &wave{Config: pr.config, nodes: pr.config.Subnet.Nodes, background: plan.Background, warned: pr.warned}
	w.applied.Plan, w.applied.Wave = plan.Seq, plan.Done+1
	switch step := plan.Step(); step {
	case events.Address:
		w.pkeys, w.applied.Registered = pkeyTables(w.Subnet, plan.PKeys), true
		w.nodes = unsettledNodes(w)
		err = addressPorts(w)
		if err == nil && len(w.applied.Exceptions) == 0 {
			err = writePKeys(w)
		}
		keepUnsettled(w, err)
	case events.RevokePKeys:
		err = writeOnlyPKeys(w, plan.Revoked)
	case events.SetPKeys:
		err = writeOnlyPKeys(w, plan.PKeys)
	case events.WriteLFTs:
		err = writeLFTs(w, plan.TablesOf(w.applied.Wave))
	case events.SetVLs:
		err = writeVLs(w, plan.VLs)
	case events.Activate:
		w.nodes = unsettledNodes(w)
		err = activatePorts(w)
		keepUnsettled(w, err)
	case events.PauseMulticast, events.TrimMulticast, events.PruneMFTs, events.GraftMFTs:
		err = writeMFTs(w, plan.NextMFTs(), interrupted)
	case events.SetPorts:
		err = writePortStates(w, plan.Ports)
	case events.Fence:
		err = fencePorts(w)
	default:
		err = fmt.Errorf("plan %d has a step %q that this version does not know", plan.Seq, step)
	}
	slices.SortFunc(w.applied.Exceptions, func(a, b events.Exception) int { return a.Compare(b.PortID) })
	return w.applied, w.failed, err
}
