package server

import (
	"errors"
	"fmt"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/sim"
	"github.com/fabricctl/fabricctl/hwbridge/umad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// devices are what a bridge sends its MADs to: a real port, the built-in fabric, or nothing.
type devices struct {
	transport hwbridge.Transport
	port      *umad.Port
	sim       *sim.Saved
}

// openPort does nothing if the port is open. An observer opens it beside the master, which may be on this machine.
func (d *devices) openPort(name string, observe bool) error {
	if d.port != nil {
		return nil
	}
	open := umad.Open
	if observe {
		open = umad.OpenBeside
	}
	port, err := open(name)
	if err != nil {
		return err
	}
	d.port, d.transport = port, port
	return nil
}

func (d *devices) openSim(
	data embedded.Dir, cabling *fabric.Topology, state *projector.State, names []events.NodeName,
) (err error) {
	d.sim, err = sim.Open(data.Path(simFolder), cabling, state)
	if errors.Is(err, sim.ErrOtherCabling) {
		return fmt.Errorf("%s %w: give this one its own --data", data, err)
	}
	if err != nil {
		return err
	}
	d.sim.SetNames(names)
	d.transport = d.sim.SMPort
	return nil
}

// simulate powers on a fabric of which nothing is saved.
func (d *devices) simulate(cabling *fabric.Topology) error {
	simulated, err := sim.New(cabling)
	if err == nil {
		d.transport = simulated.SMPort
	}
	return err
}

func (d *devices) close() {
	if d.port != nil {
		d.port.Close()
	}
}
