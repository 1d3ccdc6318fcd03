package drawing

import "slices"

// A Mark is how a switch or a cable stands out. Each has a sign or a kind of stroke, besides its colour.
type Mark string

// The marks.
const (
	Failed    Mark = "failed"
	Warning   Mark = "warning"
	Picked    Mark = "picked"    // to fail, in a what-if
	Unknown   Mark = "unknown"   // out of the manager's sight
	Drained   Mark = "drained"   // or quarantined
	Absent    Mark = "absent"    // it is gone, but is not itself a fault
	Rewritten Mark = "rewritten" // its LFT changed
)

var (
	worstFirst = []Mark{Picked, Failed, Warning, Unknown, Drained, Absent, Rewritten, ""}
	signs      = map[Mark]string{Failed: "×", Warning: "!", Picked: "−", Unknown: "?"}
)

// Worse returns the one of two marks that is shown.
func Worse(a, b Mark) Mark {
	if slices.Index(worstFirst, b) < slices.Index(worstFirst, a) {
		return b
	}
	return a
}

// An Overlay is what stands out. It may name switches that a layout lacks.
type Overlay struct {
	Switches      map[ID]Mark
	Cables        []Cable
	Before, After []Stop // a path
	Loads         []Load
	Used          [][2]ID // the switches between which a job's flows go
	Selected      ID      // a switch, whose group is selected too
}

// A Stop is a switch, or a host on it.
type Stop struct {
	Switch ID
	Host   string
}

// A Cable is one that has a mark.
type Cable struct {
	Ends [2]Stop
	Mark Mark
}

// A Load is how a link between switches spent its time, in percent.
type Load struct {
	From, To   ID
	Xmit, Wait int
}

// bySwitch returns each switch's own mark, or else a warning if one of its cables has failed or has one.
func (o *Overlay) bySwitch() map[ID]Mark {
	marks := map[ID]Mark{}
	for _, cable := range o.Cables {
		for _, end := range cable.Ends {
			if cable.Mark == Failed || cable.Mark == Warning {
				marks[end.Switch] = Warning
			}
		}
	}
	for id, mark := range o.Switches {
		if mark != Rewritten || marks[id] == "" {
			marks[id] = mark
		}
	}
	return marks
}
