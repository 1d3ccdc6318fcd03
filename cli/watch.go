package cli

import (
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

type watchCommand struct {
	After *events.Seq `placeholder:"SEQ" help:"Begin behind this event; 0 gives all. The default is now, or 0 if no server is running."`
}

// A routeChange is what one event did to the tables that the switches hold.
type routeChange struct {
	Seq      events.Seq     `json:"seq"`
	Time     time.Time      `json:"time"`
	Reason   string         `json:"reason"`
	Plan     events.Seq     `json:"plan,omitzero"` // absent for tables that were read, not written
	Wave     events.Wave    `json:"wave,omitzero"`
	Entries  int            `json:"entries"`
	Switches []switchChange `json:"switches"`
}

type switchChange struct {
	Name   string      `json:"name"`
	GUID   events.GUID `json:"guid"`
	Gone   bool        `json:"gone,omitzero"` // and its table with it
	Routes []routeRun  `json:"routes,omitempty"`
}

// A routeRun is the ports for consecutive LIDs, as numbers: encoding/json would make base64 of bytes.
type routeRun struct {
	LID   events.LID `json:"lid"`
	Ports []uint16   `json:"ports"`
}

func (w watchCommand) Run(c *call) error {
	source, err := c.read()
	if err != nil {
		return err
	}
	defer source.close()
	state := projector.NewState()
	if w.After != nil && *w.After > 0 {
		state, err = source.state(projector.When{Seq: *w.After})
	} else if w.After == nil && source.running {
		state, err = source.state(projector.When{})
	}
	if err != nil {
		return err
	}
	for event, err := range source.follow(state.Seq) {
		if err != nil {
			return c.untilStopped(err)
		}
		if change := applyRoutes(state, event); len(change.Switches) > 0 {
			if err := printLine(c.out, change); err != nil {
				return err
			}
		}
	}
	return nil
}

func applyRoutes(state *projector.State, event events.Event) routeChange {
	change := routeChange{Seq: event.Seq, Time: event.Time.Local(), Reason: "read from the fabric"}
	tables := state.TableChanges(event)
	if applied, ok := event.Body.(*events.Applied); ok && len(tables) > 0 {
		change.Reason, change.Plan, change.Wave = state.Plan.Reason, applied.Plan, applied.Wave
	}
	if seen, ok := event.Body.(*events.Observation); ok {
		for _, guid := range seen.Gone {
			if state.Tables[guid] != nil {
				change.Switches = append(change.Switches, switchChange{Name: state.Topology.Name(guid), GUID: guid, Gone: true})
			}
		}
	}
	state.Apply(event)
	for _, table := range tables {
		one := switchChange{Name: state.Topology.Name(table.Switch), GUID: table.Switch}
		for _, run := range table.Runs {
			ports := make([]uint16, len(run.Ports))
			for i, port := range run.Ports {
				ports[i] = uint16(port)
			}
			one.Routes = append(one.Routes, routeRun{run.First, ports})
		}
		change.Entries, change.Switches = change.Entries+table.Runs.Len(), append(change.Switches, one)
	}
	return change
}
