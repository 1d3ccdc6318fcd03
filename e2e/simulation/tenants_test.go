package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// Seeds have few tenants, and few hosts in them, so that PKeys often pass from one set of hosts to another.
var tenantKeys = []events.PKey{0x100, 0x101}

const tenantHosts = 5

// tenants watches some hosts, and knows which of them any one intent so far has let talk in each partition.
type tenants struct {
	hosts   []events.PortID
	intent  *projector.State
	read    int // events of the log
	allowed map[talk]bool
}

type talk struct {
	a, b      events.PortID
	partition events.PKey
}

func watchTenants(w *world, hosts []events.PortID) {
	w.tenants = &tenants{hosts: hosts, intent: projector.NewState(), allowed: map[talk]bool{}}
}

func someTenants(w *world, random *rand.Rand) {
	hosts := w.cabledHosts()
	random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	watchTenants(w, hosts[:min(len(hosts), tenantHosts)])
	sometimes(2, reloadTenants)(w, random)
}

// changeTenants gives a few commands and reloads in a row, with a step of the manager or none between them.
func changeTenants(w *world, random *rand.Rand) {
	if w.tenants == nil {
		someTenants(w, random)
	}
	for range 1 + random.IntN(3) {
		if w.router.State().LastObservation() == 0 {
			return
		}
		pick(random, []action{editTenant, editTenant, editTenant, reloadTenants})(w, random)
		if w.running == nil {
			w.step(random.IntN(2))
		}
	}
}

func someTenant(w *world, random *rand.Rand, key events.PKey) events.Partition {
	p := events.Partition{Name: fmt.Sprint("tenant-", key), Key: key, Groups: []events.Group{key.Broadcast()}}
	for _, id := range someOf(random, slices.Clone(w.tenants.hosts)) {
		p.Members = append(p.Members, events.Member{Port: w.cabling.Port(id).GUID, Full: random.IntN(4) > 0})
	}
	return p
}

func editTenant(w *world, random *rand.Rand) {
	w.has("partition commands")
	p, remove := someTenant(w, random, pick(random, tenantKeys)), random.IntN(2) == 0
	if remove && random.IntN(2) == 0 {
		p.Members = nil
	}
	edit := events.PartitionEdit{Name: p.Name, Key: p.Key, Remove: remove, Members: p.Members, Groups: p.Groups}
	w.Append(w.now, 0, &edit)
}

func reloadTenants(w *world, random *rand.Rand) {
	w.has("reloads of partitions")
	partitions := projector.OpenPartitions()
	for _, key := range someOf(random, slices.Clone(tenantKeys)) {
		partitions = append(partitions, someTenant(w, random, key))
	}
	w.configure(func(config *events.Config) {
		config.Partitions, config.Reload, config.Overwrites = partitions, new(events.Reload), random.IntN(3) == 0
	})
}

// follow takes in the intents that the log has gained.
func (t *tenants) follow(w *world) {
	for ; t.read < len(w.log); t.read++ {
		event := w.log[t.read]
		t.intent.Apply(event) // any event, since a replacement's partitions pass when its port is seen
		if t.intent.Marks.Latest(projector.PartitionSettings) != event.Seq {
			continue
		}
		for _, pair := range t.talks(func(id events.PortID) projector.PKeyTable { return t.given(w, id) }) {
			t.allowed[pair] = true
		}
	}
}

func (t *tenants) given(w *world, id events.PortID) projector.PKeyTable {
	return t.intent.PKeys().Keys(events.Host, w.cabling.Port(id))
}

// talks returns who can talk to whom with these tables.
func (t *tenants) talks(tableOf func(events.PortID) projector.PKeyTable) (pairs []talk) {
	var tables []projector.PKeyTable
	for i, a := range t.hosts {
		tables = append(tables, tableOf(a))
		for j, b := range t.hosts[:i] {
			for _, key := range tenantKeys {
				if tables[i].Reaches(tables[j], key) {
					pairs = append(pairs, talk{a, b, key})
				}
			}
		}
	}
	return pairs
}

// usablePKeys returns those that a host has, and that its switch port lets through, while their link is active.
func usablePKeys(w *world, id events.PortID) (usable projector.PKeyTable) {
	if info, _ := w.devices.Port(id).Settings(); info.State != mad.Active {
		return nil
	}
	own, _ := w.devices.Port(id).PKeyTable()
	own = slices.DeleteFunc(own, func(key events.PKey) bool { return !slices.Contains(tenantKeys, key.Number()) })
	if len(own) == 0 {
		return nil
	}
	facing, enforced := w.devices.Port(w.cabling.Port(id).Peer).PKeyTable()
	for _, key := range own {
		if !enforced || projector.PKeyTable(facing).Covers(key) {
			usable = append(usable, key)
		} else if projector.PKeyTable(facing).Has(key) {
			usable = append(usable, key.Number())
		}
	}
	return usable
}

// passedPKeys returns those that a host could use if it wrote its own table, as it may.
func passedPKeys(w *world, id events.PortID) projector.PKeyTable {
	if info, _ := w.devices.Port(id).Settings(); info.State != mad.Active {
		return nil
	}
	table, enforced := w.devices.Port(w.cabling.Port(id).Peer).PKeyTable()
	if !enforced {
		table, _ = w.devices.Port(id).PKeyTable()
	}
	return slices.DeleteFunc(table, func(key events.PKey) bool { return !slices.Contains(tenantKeys, key.Number()) })
}

// requireTenantsApart holds after every Set: two hosts can talk in a partition only if some one intent let them.
// It takes any path of active links for a route.
func requireTenantsApart(w *world) {
	t := w.tenants
	if t == nil {
		return
	}
	t.follow(w)
	for _, pair := range t.talks(func(id events.PortID) projector.PKeyTable { return passedPKeys(w, id) }) {
		if !t.allowed[pair] && areLinked(w, pair.a, pair.b) {
			w.fail("%s reaches %s in %v, as no intent has allowed",
				w.cabling.PortName(pair.a), w.cabling.PortName(pair.b), pair.partition)
		}
	}
}

func areLinked(w *world, a, b events.PortID) bool {
	active, _ := w.devices.Traffic()
	seen, next := map[events.GUID]bool{}, []events.PortID{active.Port(a).Peer}
	for ; len(next) > 0 && next[0] != b; next = next[1:] {
		node := active.Nodes[next[0].Node]
		if node != nil && node.IsSwitch() && !seen[node.GUID] {
			seen[node.GUID] = true
			for _, port := range node.Ports {
				next = append(next, port.Peer)
			}
		}
	}
	return len(next) > 0
}

// tenantCommands give commands about the partition 0x100, and look at what comes of them.
//
//	add-members|add-limited|remove-members [HOST...]   as `partition add` and `partition remove` do
//	talk HOST OTHER yes|no       require whether their PKey tables and their switch ports' let them
//	join-tenant HOST...          record that they join its broadcast group
var tenantCommands = commands{
	"add-members":    editMembers(events.PartitionEdit{}, true),
	"add-limited":    editMembers(events.PartitionEdit{}, false),
	"remove-members": editMembers(events.PartitionEdit{Remove: true}, false),
	"talk": func(s *story, args []string) {
		talk := usablePKeys(s.w, s.node(args[0])).Reaches(usablePKeys(s.w, s.node(args[1])), tenantKeys[0])
		s.requireSame(map[bool]string{true: "yes", false: "no"}[talk], args[2])
	},
	"join-tenant": func(s *story, args []string) {
		change := new(events.Memberships)
		for _, id := range s.portsNamed(args) {
			joins := events.Membership{MGID: tenantKeys[0].Broadcast().MGID, PortID: id, Join: events.FullMember}
			change.Changes = append(change.Changes, joins)
		}
		s.w.Append(s.w.now, 0, change)
	},
}

func editMembers(edit events.PartitionEdit, full bool) command {
	return func(s *story, args []string) {
		if s.w.tenants == nil {
			watchTenants(s.w, s.w.cabledHosts())
		}
		edit := edit
		edit.Key, edit.Groups = tenantKeys[0], []events.Group{tenantKeys[0].Broadcast()}
		edit.Name = "blue"
		for _, id := range s.portsNamed(args) {
			edit.Members = append(edit.Members, events.Member{Port: s.w.cabling.Port(id).GUID, Full: full})
		}
		s.w.Append(s.w.now, 0, &edit)
	}
}
