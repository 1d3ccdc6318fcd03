package projector

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// OwnPortDown is the warning for a manager that is CutOff.
const OwnPortDown = "the manager's own port is down, so it sees no fabric"

// AdaptiveRouting is what an observer must say of the LFTs that it reads.
const AdaptiveRouting = "under adaptive routing, switches also use paths that these LFTs do not show"

// Status is a State in brief.
type Status struct {
	Seq          events.Seq    `json:"seq"`
	Time         time.Time     `json:"time"`
	Source       events.Source `json:"source"`
	Converged    bool          `json:"converged"`
	Waiting      string        `json:"waiting,omitzero"`     // for what, if it has not converged
	CutOff       bool          `json:"cut_off,omitzero"`     // the manager's own port is down
	LogTrouble   string        `json:"log_trouble,omitzero"` // which only a running server knows
	Engine       events.Engine `json:"engine"`
	Why          string        `json:"why,omitzero"`
	VLs          int           `json:"lanes"`
	Hosts        int           `json:"hosts"` // cabled ports of hosts
	Switches     int           `json:"switches"`
	Cables       int           `json:"cables"`
	Unresponsive []string      `json:"silent,omitempty"` // ports whose far end does not answer or obey
	Change       string        `json:"change,omitzero"`  // the reason for the latest plan
	Notes        []string      `json:"notes,omitempty"`  // of that plan

	QoS        string `json:"qos,omitzero"`         // that is in force
	QoSRefusal string `json:"qos_refusal,omitzero"` // why that is not the configured one

	Duplicates []Duplicate    `json:"duplicate_guids,omitempty"`
	Unknown    *UnknownStatus `json:"unknown,omitempty"` // beyond Hosts and Switches

	Observing bool            `json:"observing,omitzero"`
	Master    events.GUID     `json:"master,omitzero"`   // another manager's port, while that one is master
	Finding   *events.Finding `json:"finding,omitempty"` // on its LFTs
	Warnings  []string        `json:"warnings,omitempty"`

	Groups      int      `json:"groups"` // of multicast
	Quarantined []string `json:"quarantined,omitempty"`

	Ethernet *ethernet.Status `json:"ethernet,omitempty"` // where there is no InfiniBand, Converged follows it
}

// Status sums the state up.
func (s *State) Status() Status {
	status := Status{
		Seq: s.Seq, Time: s.Time, Source: s.Config.Source,
		Converged: s.Converged(), Waiting: waitingFor(s), CutOff: s.CutOff(),
		Engine: s.Routing.Engine, Why: s.Routing.Why, VLs: s.Routing.Lanes,
		Observing: s.Config.Observe, Master: s.Master, Finding: s.Finding, Warnings: Warnings(s),
		Groups: len(s.Multicast.Groups), Quarantined: quarantinedCables(s), Unknown: s.Unknown.status(),
		Duplicates: Duplicates(s.Topology),
	}
	if s.Config.Observe || s.Master != 0 { // the routes are another manager's
		status.Engine, status.Why, status.VLs = "", "", 0
	} else if s.Plan.Plan != nil {
		status.Change, status.Notes = s.Plan.Reason, s.Plan.Notes
		status.QoS, status.QoSRefusal = s.QoS.status()
	}
	cabledPorts := 0
	for _, node := range s.Topology.Nodes {
		if node.IsSwitch() {
			status.Switches++
		}
		for i := range node.Ports {
			port := &node.Ports[i]
			if port.State == events.Unresponsive && port.Duplicate == 0 && !port.Loopback {
				status.Unresponsive = append(status.Unresponsive, s.Topology.PortName(port.PortID))
			}
			if port.Cabled() {
				cabledPorts++
				if node.IsHost() {
					status.Hosts++
				}
			}
		}
	}
	status.Cables = cabledPorts / 2
	slices.Sort(status.Unresponsive)
	addEthernet(&status, s.Ethernet)
	return status
}

// InfiniBand says whether the log is of a fabric that has any.
func (s Status) InfiniBand() bool { return s.Source != "" || s.Hosts+s.Switches > 0 }

func addEthernet(status *Status, roce *ethernet.State) {
	if roce == nil || roce.Empty() && status.InfiniBand() {
		return
	}
	status.Ethernet = new(roce.Status())
	if !status.InfiniBand() {
		status.Converged, status.Waiting = status.Ethernet.Converged, status.Ethernet.Waiting
	}
}

func waitingFor(s *State) string {
	switch {
	case s.Converged():
		return ""
	case s.LastObservation() == 0 || s.WaveFailed:
		return "the bridge to read the fabric"
	case s.Config.Observe:
		return "the fabric to stop changing"
	case s.Master != 0:
		return "the master at port " + s.Master.String() + " to stop"
	case s.Plan.Live:
		return "the devices to take the plan"
	case s.AwaitsPlan():
		return "the router's plan"
	}
	return "a change, since the router found no safe plan"
}

// Warnings puts the finding on another manager's LFTs into words.
func Warnings(s *State) (warnings []string) {
	if s.Finding == nil {
		return nil
	}
	if pairs := s.Finding.Unreachable; pairs > 0 {
		warnings = append(warnings, fmt.Sprintf("%d ordered pairs of host ports are unreachable", pairs))
	}
	var loop []string
	for _, port := range s.Finding.Loop {
		loop = append(loop, s.Topology.PortName(port))
	}
	if loop != nil {
		const creditLoop = "a credit loop can deadlock traffic, unless its paths are on different VLs: "
		warnings = append(warnings, creditLoop+strings.Join(loop, ", "))
	}
	return warnings
}

// DrainsAndQuarantines names the drained ports and the quarantined cables, which no device knows of.
func DrainsAndQuarantines(s *State) string {
	var names []string
	for _, port := range slices.SortedFunc(maps.Keys(s.Drained), events.PortID.Compare) {
		names = append(names, s.Topology.PortName(port)+" (drained)")
	}
	for _, cable := range s.Quarantined.Cables() {
		names = append(names, s.Topology.CableName(cable)+" (quarantined)")
	}
	return strings.Join(names, ", ")
}

func quarantinedCables(s *State) (cables []string) {
	for _, cable := range s.Quarantined.Cables() {
		cables = append(cables, fmt.Sprintf("%s, by event %d", s.Topology.CableName(cable), s.Quarantined[cable].Seq))
	}
	return cables
}
