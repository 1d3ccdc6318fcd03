// Package inspect makes preflight's report of a fabric that has been discovered: how the devices differ from what
// we would make of them, and what they do that we cannot keep up. It sends only Gets.
package inspect

import (
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/discovery"
	"github.com/fabricctl/fabricctl/hwbridge/election"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/hwbridge/takeover"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

// Config is what an inspection is given.
type Config struct {
	MADs     *madclient.Client
	Subnet   *subnet.Subnet
	State    *projector.State
	Keys     subnet.Keys
	SMs      []election.Peer
	Takeover *takeover.Takeover
	Publish  func(cause events.Seq, body events.Body) error // into State, and nowhere else
}

type inspection struct {
	Config
	report   *preflight.Report
	features map[*subnet.Port]feature
	groups   map[events.PKey][]events.Group // that are configured
}

// Run returns the report, and leaves in the state the configuration that a takeover would run with.
func Run(config Config) (*preflight.Report, error) {
	i := &inspection{config, preflight.New(), map[*subnet.Port]feature{}, map[events.PKey][]events.Group{}}
	if err := i.keepSettings(); err != nil {
		return nil, err
	}
	for _, partition := range i.State.Partitions() {
		i.groups[partition.Key] = partition.Groups
	}
	ports := i.Subnet.Ports(func(*subnet.Port) bool { return true })
	if err := madclient.Each(i.MADs, ports, i.read); err != nil {
		return nil, err
	}
	if err := i.publishPKeys(); err != nil {
		return nil, err
	}
	status, pkeys := i.State.Status(), i.State.PKeys()
	i.report.Hosts, i.report.Switches = status.Hosts, status.Switches
	i.checkSMs()
	i.checkQoS()
	for _, p := range ports {
		i.checkLink(p)
		if p.NeedsLID() {
			i.checkEndPort(p)
			i.checkFeatures(p)
			i.checkGroups(p, p.Partitions(pkeys))
		}
	}
	for _, roster := range projector.PortsByPartition(i.State) {
		for _, guid := range roster.Absent {
			const what = "whether members that no port matches are switched off, or wrong, as a node's GUID is"
			i.report.Unknown.Add(preflight.Partitions, what, guid.String())
		}
	}
	return i.report, nil
}

// keepSettings keeps the fabric's settings as a takeover would, so that all else is checked against those.
func (i *inspection) keepSettings() error {
	var sms []*subnet.Port
	for _, sm := range i.SMs {
		sms = append(sms, sm.Port)
	}
	if err := i.Takeover.ReadBroadcasts(sms); err != nil {
		return err
	}
	config, problems, err := i.Takeover.FabricConfig()
	if err != nil {
		return err
	}
	for _, problem := range problems {
		i.breaks(problem.Port, preflight.Partitions, problem.Why+", so serve would refuse; "+takeover.Advice)
	}
	waiting := i.Subnet.Ports(func(p *subnet.Port) bool { return p.NeedsLID() && !p.Running() })
	config.Partitions, err = i.Takeover.Admit(config.Partitions, waiting)
	if err != nil {
		return err
	}
	i.report.Kept = append(i.report.Kept, takeover.Differences(i.State.Config, config)...)
	if slices.Contains(i.report.Kept, "partitions") {
		i.checkBroadcasts(config.Partitions)
		const absent = "the partitions of ports that are unplugged: without --partitions, they keep what they come with"
		i.report.Unknown.Add(preflight.Partitions, absent)
	}
	return i.Publish(0, &config)
}

func (i *inspection) checkBroadcasts(kept []events.Partition) {
	const what = "the broadcast groups of partitions that the master's SA does not show to this port"
	isMaster := func(sm election.Peer) bool { return sm.State == mad.Master && !sm.Unresponsive }
	masterRuns, atRisk := slices.ContainsFunc(i.SMs, isMaster), i.Takeover.GroupsAtRisk(kept)
	for _, key := range i.Takeover.UnknownGroups(kept) {
		if masterRuns && slices.Contains(atRisk, key) {
			const refusal = what + " could change, so serve would refuse; " + takeover.GroupAdvice
			i.report.Breaks.Add(preflight.Multicast, refusal, key.String())
		} else {
			i.report.Unknown.Add(preflight.Multicast, what, key.String())
		}
	}
}

// publishPKeys puts the PKey tables into the state, as a master's first sweep would, for the router's forecast.
func (i *inspection) publishPKeys() error {
	ports := subnet.WithEnforcers(i.Subnet.Ports((*subnet.Port).NeedsLID))
	return i.Publish(0, &events.Observation{
		Trigger: events.OnSweep, Origin: i.Subnet.Origin.ID(), Master: i.State.Master,
		HasQoS: i.Takeover.Found.Is(projector.QoSOf(i.State.Config)),
		PKeys:  discovery.PKeyReadings(ports, i.State.PKeyTables),
	})
}

// read reads what discovery has no need of.
func (i *inspection) read(p *subnet.Port, done func()) {
	path, reachable := i.Subnet.PathTo(p)
	enforces := p.Peer != nil && p.Peer.Enforcer() == p
	if !reachable || !p.NeedsLID() && !enforces {
		done()
		return
	}
	discovery.ReadPKeys(i.MADs, p, path, func(error) { i.readFeature(p, path, done) })
}

var smStates = map[mad.SMState]string{
	mad.NotActive: "not active", mad.Discovering: "discovering", mad.Standby: "standby", mad.Master: "master",
}

func (i *inspection) checkSMs() {
	for _, sm := range i.SMs {
		if sm.Unresponsive {
			i.unknown(sm.Port, preflight.SMKey, "the SM_Key of a manager that does not answer")
		}
		if sm.Heard.IsZero() {
			continue
		}
		text := fmt.Sprintf("%s, %s with priority %d", i.place(sm.Port), smStates[sm.State], sm.Priority)
		i.report.Managers = append(i.report.Managers, text)
		if sm.SMKey != i.Keys.SMKey {
			i.breaks(sm.Port, preflight.SMKey,
				"a manager has another SM_Key, so it would ignore us and never hand over; give its key with --keys")
		}
	}
}

func (i *inspection) breaks(p *subnet.Port, topic preflight.Topic, what string) {
	i.report.Breaks.Add(topic, what, i.place(p))
}

func (i *inspection) changes(p *subnet.Port, topic preflight.Topic, what string) {
	i.report.Changes.Add(topic, what, i.place(p))
}

func (i *inspection) unknown(p *subnet.Port, topic preflight.Topic, what string) {
	i.report.Unknown.Add(topic, what, i.place(p))
}

func (i *inspection) place(p *subnet.Port) string {
	if p.Number == 0 {
		return i.State.Topology.Name(p.Node.GUID)
	}
	return i.State.Topology.PortName(p.ID())
}
