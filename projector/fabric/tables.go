package fabric

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Table is one switch's output port for each LID. LIDs past its end have no route.
type Table []events.Port

// Tables are the switches' tables by GUID. A switch that is missing routes nothing.
type Tables map[events.GUID]Table

// BlankTable returns a table of this many entries, with no routes.
func BlankTable(entries int) Table { return slices.Repeat(Table{events.NoRoute}, entries) }

// Port returns the entry for a LID.
func (t Table) Port(lid events.LID) events.Port {
	if int(lid) >= len(t) {
		return events.NoRoute
	}
	return t[lid]
}

// Write changes entries in place, and returns the table, which may have grown.
func (t Table) Write(runs events.Runs) Table {
	if len(runs) == 0 {
		return t
	}
	last := runs[len(runs)-1]
	if short := int(last.First) + len(last.Ports) - len(t); short > 0 {
		t = append(t, BlankTable(short)...)
	}
	for _, run := range runs {
		copy(t[run.First:], run.Ports)
	}
	return t
}

// Diff returns the entries that turn t into other.
func (t Table) Diff(other Table) events.Runs {
	var runs events.Runs
	for i := range max(len(t), len(other)) {
		if lid := events.LID(i); t.Port(lid) != other.Port(lid) {
			runs = runs.Add(lid, other.Port(lid))
		}
	}
	return runs
}

// Routes are the tables of a Graph in dense form: a row for each switch, each with an entry for every LID.
type Routes []Table

// BlankRoutes returns rows for this graph with no routes.
func (g *Graph) BlankRoutes() Routes {
	width := len(g.Homes)
	flat, routes := BlankTable(width*len(g.Switches)), make(Routes, len(g.Switches))
	for s := range routes {
		routes[s] = flat[s*width : (s+1)*width : (s+1)*width]
	}
	return routes
}

// Routes copies tables into dense form. Entries above the graph's highest LID are left out.
func (g *Graph) Routes(tables Tables) Routes {
	routes := g.BlankRoutes()
	for s := range routes {
		copy(routes[s], tables[g.Switches[s].GUID])
	}
	return routes
}

// Edit changes entries of one row of Routes.
type Edit struct {
	Switch Switch
	Runs   events.Runs
}

// Wave is edits that may land in any order, at most one for each switch, by rising switch.
type Wave []Edit

// Levels gives the service level of host traffic from one switch to another: Levels[from][to].
// Nil means that all traffic is on level 0.
type Levels [][]events.Level
