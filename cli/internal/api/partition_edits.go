package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// Each of these answers once the devices, the SA and the multicast groups have the change.
var (
	// AddToPartition makes hosts members of a partition, which it creates if need be.
	AddToPartition = command("partition.add", addToPartition)
	// RemoveFromPartition takes hosts out of a partition, or with none ends it.
	RemoveFromPartition = command("partition.remove", removeFromPartition)
)

// PartitionRequest names a partition and hosts, and says who asks and why, for the log.
type PartitionRequest struct {
	Name   string `json:"name"`           // or the PKey of one that exists
	Hosts  string `json:"hosts,omitzero"` // a Slurm list of names and GUIDs
	DryRun bool   `json:"dry_run,omitzero"`
	Force  bool   `json:"force,omitzero"` // even if another PKey has to move to index 0
	User   string `json:"user,omitzero"`
	Why    string `json:"why,omitzero"`
}

// AddRequest also says how the hosts belong, and what a new partition is like.
type AddRequest struct {
	PartitionRequest
	Limited bool            `json:"limited,omitzero"`
	PKey    events.PKey     `json:"pkey,omitzero"` // without it, one that no port has had
	NoIPoIB bool            `json:"no_ipoib,omitzero"`
	MTU     uint16          `json:"mtu,omitzero"`  // of the IPoIB broadcast group, in bytes
	Rate    events.RateCode `json:"rate,omitzero"` // likewise
}

// PartitionResult is the answer of AddToPartition and of RemoveFromPartition.
type PartitionResult struct {
	Name string      `json:"name"`
	PKey events.PKey `json:"key"`
	Outcome
}

// An editor makes the event for a request, from the present state.
type editor func(*hostFinder) (*events.PartitionEdit, error)

func addToPartition(ctx context.Context, s *Service, r AddRequest) (PartitionResult, error) {
	return editPartition(ctx, s, r.PartitionRequest, false, func(hosts *hostFinder) (*events.PartitionEdit, error) {
		edit, err := r.partition(hosts.state)
		if err != nil {
			return nil, err
		}
		edit.Members, err = r.members(hosts, false)
		if err == nil && len(edit.Members) == 0 {
			err = errors.New("give the hosts to add")
		}
		pkeys := hosts.state.PKeys()
		for i := range edit.Members {
			member := &edit.Members[i]
			member.Full, member.First = !r.Limited, pkeys.First(member.Port, edit.Key)
		}
		return edit, err
	})
}

func removeFromPartition(ctx context.Context, s *Service, r PartitionRequest) (PartitionResult, error) {
	return editPartition(ctx, s, r, true, func(hosts *hostFinder) (*events.PartitionEdit, error) {
		p, err := findPartition(hosts.state, r.Name, 0)
		switch {
		case err != nil:
			return nil, err
		case p == nil:
			return nil, fmt.Errorf("there is no partition %q; `fabricctl partitions` lists them", r.Name)
		case p.Key == events.DefaultPartition:
			return nil, fmt.Errorf("every port is in the default partition, through which it reaches the SA; "+
				"`partition add %s HOSTS --limited` keeps hosts from using it among themselves", p.Name)
		}
		edit := &events.PartitionEdit{Name: p.Name, Key: p.Key, Remove: true}
		edit.Members, err = r.members(hosts, true)
		if err == nil && r.Hosts != "" && len(edit.Members) == 0 {
			err = errors.New("the list of hosts is empty; leave it out to remove the whole partition")
		}
		return edit, err
	})
}

func (r PartitionRequest) members(hosts *hostFinder, remove bool) (members []events.Member, _ error) {
	if r.Hosts == allHosts && remove {
		return nil, errors.New("leave the hosts out to remove the whole partition")
	}
	if r.Hosts == allHosts {
		return []events.Member{{Class: events.AllHosts}}, nil
	}
	words, err := history.ExpandHosts(r.Hosts)
	if err != nil {
		return nil, err
	}
	var ports []events.GUID
	for _, word := range words {
		found, err := hosts.ports(word, remove)
		if err != nil {
			return nil, err
		}
		ports = append(ports, found...)
	}
	slices.Sort(ports)
	for _, port := range slices.Compact(ports) {
		members = append(members, events.Member{Port: port})
	}
	return members, nil
}

// findPartition returns the one that a word names, or nil. Among several with that name it takes the one with a PKey.
func findPartition(s *projector.State, word string, key events.PKey) (*events.Partition, error) {
	number, notNumber := strconv.ParseUint(word, 0, 16)
	var named []*events.Partition
	for _, p := range s.Partitions() {
		if p.Name == word && p.Key == key || notNumber == nil && p.Key == events.PKey(number).Number() {
			return &p, nil
		}
		if p.Name == word {
			named = append(named, &p)
		}
	}
	if len(named) > 1 {
		return nil, fmt.Errorf("%d partitions are called %s: give its PKey, such as %v", len(named), word, named[0].Key)
	}
	if len(named) == 0 {
		return nil, nil
	}
	return named[0], nil
}

// partitionName is what partitions.conf and a shell both take as one word.
var partitionName = regexp.MustCompile(`^[A-Za-z_][\w.-]{0,62}$`)

// partition returns an edit, with no members yet, of the partition that exists or of a new one.
func (r AddRequest) partition(s *projector.State) (*events.PartitionEdit, error) {
	key := r.PKey.Number()
	if key == 0 && r.PKey != 0 {
		return nil, errors.New("--pkey takes 0x0001 to 0x7fff")
	}
	p, err := findPartition(s, r.Name, key)
	if err != nil {
		return nil, err
	}
	if p != nil {
		return &events.PartitionEdit{Name: p.Name, Key: p.Key}, r.agrees(p)
	}
	if !partitionName.MatchString(r.Name) {
		return nil, fmt.Errorf("%.80q will not do as a name: use up to 63 letters, digits, _, . and -, "+
			"and begin with a letter", r.Name)
	}
	at := slices.IndexFunc(s.Partitions(), func(p events.Partition) bool { return p.Key == key })
	if at >= 0 {
		return nil, fmt.Errorf("%v is the PKey of the partition %s", key, fabric.Printable(s.Partitions()[at].Name))
	}
	if key == 0 {
		key = unusedPKey(s)
	}
	if key == 0 {
		return nil, errors.New("ports hold or have held every PKey: choose one with --pkey")
	}
	edit := &events.PartitionEdit{Name: r.Name, Key: key}
	edit.Groups, err = r.groups(s, key)
	return edit, err
}

// agrees refuses options that a partition does not have already.
func (r AddRequest) agrees(p *events.Partition) error {
	if r.PKey != 0 && r.PKey.Number() != p.Key {
		return fmt.Errorf("%s has the PKey %v, not %v", p.Name, p.Key, r.PKey.Number())
	}
	var broadcast events.Group
	for _, group := range p.Groups {
		if group.MGID == p.Key.Broadcast().MGID {
			broadcast = group
		}
	}
	sameGroup := cmp.Or(r.MTU, broadcast.MTU) == broadcast.MTU && cmp.Or(r.Rate, broadcast.Rate) == broadcast.Rate
	if !sameGroup || r.NoIPoIB && broadcast.Key != 0 {
		return fmt.Errorf("%s exists, and --no-ipoib, --mtu and --rate are only for a new partition", p.Name)
	}
	return nil
}

func (r AddRequest) groups(s *projector.State, key events.PKey) ([]events.Group, error) {
	group := key.Broadcast()
	group.MTU, group.Rate = cmp.Or(r.MTU, group.MTU), cmp.Or(r.Rate, group.Rate)
	switch {
	case r.NoIPoIB && (r.MTU != 0 || r.Rate != 0):
		return nil, errors.New("--mtu and --rate are those of IPoIB's broadcast group, which --no-ipoib leaves out")
	case r.NoIPoIB:
		return nil, nil
	case !slices.Contains([]uint16{256, 512, 1024, 2048, 4096}, group.MTU):
		return nil, errors.New("--mtu takes 256, 512, 1024, 2048 or 4096")
	case group.Rate < 2 || group.Rate > 25:
		return nil, errors.New("--rate takes a code from 2 to 25, as in partitions.conf: 3 is 10 Gb/s")
	case len(s.Multicast.Groups) >= s.Multicast.MaxGroups():
		const format = "the switches' MFTs are full, with %d groups, so there is none for IPoIB; --no-ipoib does without"
		return nil, fmt.Errorf(format, len(s.Multicast.Groups))
	}
	return []events.Group{group}, nil
}

// unusedPKey returns the highest that no partition has and no port is known to have had, or 0. A file's partitions
// get theirs from the lowest up.
func unusedPKey(s *projector.State) events.PKey {
	var used [events.DefaultPartition + 1]bool
	for _, p := range slices.Concat(s.Config.Partitions, s.Partitions()) {
		used[p.Key.Number()] = true
	}
	for _, last := range s.PKeyTables {
		for _, keys := range [][]events.PKey{last.Keys, last.Sent, last.Freed} {
			for _, key := range keys {
				used[key.Number()] = true
			}
		}
	}
	key := events.DefaultPartition - 1
	for key > 0 && used[key] {
		key--
	}
	return key
}

func editPartition(
	ctx context.Context, s *Service, r PartitionRequest, remove bool, edit editor,
) (result PartitionResult, err error) {
	result, err = appendEdit(ctx, s, r, remove, edit)
	if err != nil || r.DryRun {
		return result, err
	}
	return result, result.await(ctx, s.Manager)
}

// appendEdit works on the live state, since a copy would cost more than the change. It asks for the nodes that have
// left only if the request may be about one.
func appendEdit(
	ctx context.Context, s *Service, r PartitionRequest, remove bool, edit editor,
) (result PartitionResult, err error) {
	s.Manager.partitions.Lock()
	defer s.Manager.partitions.Unlock()
	var event *events.PartitionEdit
	try := func(known *fabric.Topology) (refusal error) {
		err := s.Manager.Projection.View(ctx, func(state *projector.State) {
			refusal = requireMaster(state)
			if refusal == nil && known == nil && mayMeanAbsent(state, r, remove) {
				refusal = unknownHost{}
			}
			if refusal == nil {
				event, refusal = edit(&hostFinder{state: state, known: cmp.Or(known, state.LastKnown())})
			}
			if refusal == nil {
				result, refusal = previewEdit(state, event, r.Force || r.DryRun)
			}
		})
		return cmp.Or(err, refusal)
	}
	err = try(nil)
	if errors.As(err, new(unknownHost)) {
		var known *fabric.Topology
		known, err = s.Projection.Known(ctx)
		if err == nil {
			err = try(known)
		}
	}
	if err != nil || r.DryRun {
		return result, err
	}
	event.User, event.Why = r.User, r.Why
	result.Asked, err = s.Manager.Append(ctx, event)
	return result, err
}

// mayMeanAbsent says whether a name that fits one adapter here may also fit another that has left.
func mayMeanAbsent(s *projector.State, r PartitionRequest, remove bool) bool {
	if r.Hosts == "" {
		return false
	}
	if remove {
		for id, last := range s.PKeyTables {
			if last.Kind == events.Host && s.Topology.Nodes[id.Node] == nil {
				return true
			}
		}
	}
	for _, lost := range s.Troubles.Lost.Nodes {
		if lost.Kind == events.Host {
			return true
		}
	}
	return false
}

func requireMaster(s *projector.State) error {
	switch {
	case s.Config.Observe:
		return errors.New("this manager only observes, so the partitions are not its to change")
	case s.LastObservation() == 0 || s.Master != 0:
		return errors.New("only the master changes partitions, and this manager waits for " + s.Status().Waiting)
	}
	return nil
}

func previewEdit(s *projector.State, edit *events.PartitionEdit, force bool) (r PartitionResult, err error) {
	after := projector.WithEdit(s, edit)
	r.Name, r.PKey, r.Notes, r.edit = edit.Name, edit.Key, []string{}, edit
	r.Repartition, err = whatif.RepartitionOf(s, after)
	err = cmp.Or(err, checkOwnPort(after, edit))
	if err == nil && len(r.MovedPKeys) > 0 && !force {
		err = fmt.Errorf("another PKey would move to index 0 on %s, which breaks the connections in it and takes ib0 "+
			"into that partition; --force does that", Some(r.MovedPKeys))
	}
	isOpen := func(port projector.PKeyChange) bool {
		return port.PortID != s.Topology.Origin && slices.Contains(port.After, events.DefaultPartition|events.Full)
	}
	if edit.Key != events.DefaultPartition && slices.ContainsFunc(r.Ports, isOpen) {
		r.Notes = append(r.Notes, "full members of the default partition still reach all hosts; "+
			"`partition add Default "+allHosts+" --limited` ends that")
	}
	return r, err
}

// checkOwnPort refuses a command that would do nothing to the manager's port, since the file's SELF stands for that.
func checkOwnPort(after *projector.State, edit *events.PartitionEdit) error {
	port := after.Topology.Port(after.Topology.Origin)
	if port == nil || edit.Key == events.DefaultPartition {
		return nil
	}
	at := slices.IndexFunc(edit.Members, func(m events.Member) bool { return m.Port == port.GUID })
	keys := projector.PKeyTable(after.PKeys().Keys(after.Topology.Nodes[port.Node].Kind, port))
	if at < 0 || keys.Has(edit.Key) != edit.Remove && keys.Covers(edit.Key|events.Full) == edit.Members[at].Full {
		return nil
	}
	const format = "%s is the manager's port, and in %s as SELF: change that in the file, and reload"
	return fmt.Errorf(format, after.Topology.PortName(port.PortID), edit.Name)
}
