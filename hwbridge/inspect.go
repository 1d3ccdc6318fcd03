package hwbridge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

// Inspect reads a fabric once, as an observer, into the options' State. It reports what the log does not keep:
// how the devices differ from what we would make of them, and what they do that we cannot keep up.
func Inspect(ctx context.Context, options Options) (*preflight.Report, error) {
	options.Observe, options.Log = true, &memoryLog{last: options.State.Seq}
	i := &inspection{Bridge: New(options), Report: preflight.New(), answers: map[*port]answer{}, groups: map[events.PKey][]events.Group{}}
	i.exchange.stopped = ctx.Err
	if err := i.discover(); err != nil {
		return nil, err
	}
	if err := i.judgeSettings(); err != nil {
		return nil, err
	}
	for _, partition := range i.State.Partitions() {
		i.groups[partition.Key] = partition.Groups
	}
	var ports []*port
	for _, d := range sortedDevices(i.view.devices) {
		for number := range d.ports {
			ports = append(ports, &d.ports[number])
		}
	}
	if err := each(i.exchange, ports, i.ask); err != nil {
		return nil, err
	}
	status, ring := i.State.Status(), i.State.PKeys()
	i.Hosts, i.Switches = status.Hosts, status.Switches
	i.judgeManagers()
	for _, p := range ports {
		i.judgeLink(p)
		if p.hasAddress() {
			i.judgeEndPort(p)
			i.judgeFeatures(p)
			i.judgePartitions(p, p.partitions(ring))
			i.judgeGroups(p, p.partitions(ring))
		}
	}
	for _, roster := range projector.PortsByPartition(i.State) {
		for _, guid := range roster.Absent {
			i.Unknown.Add(preflight.Partitions, "whether members that no port matches are switched off, or wrong, as a node's GUID is", guid.String())
		}
	}
	return i.Report, nil
}

// judgeSettings keeps the fabric's settings as a takeover would, so that all else is judged by those.
func (i *inspection) judgeSettings() error {
	if err := i.learnBroadcasts(); err != nil {
		return err
	}
	config, doubts, err := i.fabricConfig(i.runningPorts())
	if err != nil {
		return err
	}
	for _, d := range doubts {
		i.Breaks.Add(preflight.Partitions, d.why+", so serve would refuse; "+givePartitions, i.place(d.port))
	}
	i.Kept = append(i.Kept, differingSettings(i.State.Config, config)...)
	if !slices.Contains(i.Kept, "partitions") {
		return i.publish(0, &config)
	}
	for _, partition := range config.Partitions {
		if _, learnt := i.takeover.broadcasts.learnt[partition.Key.Broadcast().MGID]; !learnt {
			const what = "the broadcast groups of partitions that the master's SA does not show to this port"
			i.Unknown.Add(preflight.Multicast, what, partition.Key.String())
		}
	}
	const absent = "the partitions of ports that are not active: without --partitions, they get only the default one"
	i.Unknown.Add(preflight.Partitions, absent)
	return i.publish(0, &config)
}

// A memoryLog hands the bridge its own events back, and keeps none.
type memoryLog struct {
	last   events.Seq
	unread []events.Event
}

func (l *memoryLog) Append(at time.Time, cause events.Seq, body events.Body) (events.Seq, error) {
	l.last++
	l.unread = append(l.unread, events.Event{Seq: l.last, Header: events.Header{Kind: body.Kind(), Time: at, Cause: cause}, Body: body})
	return l.last, nil
}

func (l *memoryLog) Next(time.Duration) (event events.Event, came bool, _ error) {
	came = len(l.unread) > 0
	if came {
		event, l.unread = l.unread[0], l.unread[1:]
	}
	return event, came, nil
}

type inspection struct {
	*Bridge
	*preflight.Report
	answers map[*port]answer               // about the vendor's features
	groups  map[events.PKey][]events.Group // that are configured
}

type answer struct{ inUse, unknown bool }

// ask reads what discovery has no need of.
func (i *inspection) ask(p *port, done func()) {
	path, reachable := i.view.pathTo(p)
	if guards := p.peer != nil && p.peer.guard() == p; !reachable || !p.hasAddress() && !guards {
		done()
		return
	}
	i.exchange.readKeys(p, path, func(error) { i.askVendor(p, path, done) }) // a table that is not read stays nil
}

// askVendor asks a switch about adaptive routing, and a host about virtual ports.
func (i *inspection) askVendor(p *port, path mad.DRPath, done func()) {
	attribute, applies := mad.AttrVirtualInfo, p.info.Virtualizes
	if p.owner.isSwitch() {
		attribute, applies = mad.AttrAdaptiveInfo, p.number == 0
	}
	if !applies || p.owner.Vendor != mad.Nvidia { // to another's devices, those numbers may mean anything
		i.answers[p] = answer{unknown: applies}
		done()
		return
	}
	i.exchange.get(path, attribute, 0, func(data *mad.Data, err error) {
		switch {
		case err != nil:
			i.answers[p] = answer{unknown: err != mad.Unsupported}
		case attribute == mad.AttrAdaptiveInfo:
			i.answers[p] = answer{inUse: mad.DecodeAdaptiveInfo(data).Enabled}
		default:
			virtual := mad.DecodeVirtualInfo(data)
			i.answers[p] = answer{inUse: virtual.Enabled && virtual.Top > 0}
		}
		done()
	})
}

var managerStates = map[mad.SMState]string{
	mad.NotActive: "not active", mad.Discovering: "discovering", mad.Standby: "standby", mad.Master: "master",
}

func (i *inspection) judgeManagers() {
	for _, p := range i.managerPorts() {
		heard := i.heard[p.guid]
		if heard.deaf {
			i.Unknown.Add(preflight.SMKey, "the SM_Key of a manager that does not answer", i.place(p))
		}
		if heard.at.IsZero() {
			continue
		}
		i.Managers = append(i.Managers, fmt.Sprintf("%s, %s with priority %d", i.place(p), managerStates[heard.State], heard.Priority))
		if !i.trusts(heard.SMInfo) {
			i.Breaks.Add(preflight.SMKey, "a manager has another SM_Key, so it would ignore us and never hand over; give its key with --keys", i.place(p))
		}
	}
}

func (i *inspection) place(p *port) string {
	if p.number == 0 {
		return i.State.Topology.Name(p.owner.GUID)
	}
	return i.State.Topology.PortName(p.end())
}
