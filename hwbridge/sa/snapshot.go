package sa

import (
	"slices"
	"time"
	"unique"

	"github.com/tidwall/btree"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// A Snapshot is all that the SA knows of the subnet at one place in the log. It never changes, and shares no memory
// that the fold writes to.
type Snapshot struct {
	seq     events.Seq
	version int // rises whenever a port's address, links or partitions may have changed
	healing bool
	Stalled bool // a sweep or a wave has the bridge waiting for SMPs; set before it is published

	deviceChanges int // rises whenever a table of a device may have changed

	prefix      events.Prefix
	smPort      events.PortID
	sms         []mad.SMInfo
	nodes       *btree.Map[events.GUID, *fabric.Node]
	portInfos   *btree.Map[events.GUID, []unique.Handle[mad.PortInfo]]
	lfts        *btree.Map[events.GUID, lft]
	sls         events.SLs
	pkeys       *projector.PKeys
	qos         *qos.Policy
	groups      map[events.MGID]*group
	grafts      grafts
	services    projector.Services
	topMLID     events.MLID // the highest that a group has
	maxGroups   int
	multicastSL events.SL // of all groups; NoSL if each has its own

	subscriptions projector.Subscriptions
	beforeStart   *Snapshot // as the log had it before this master read the fabric, if it had subscribers
}

// repairTimeout is how long a query waits for a repair to end. Linux gives a path query one second.
const repairTimeout = 700 * time.Millisecond

// mayDelay says whether a query should wait for a repair that is under way.
func (s *Snapshot) mayDelay(r *request, now time.Time) bool {
	return s.healing && now.Sub(r.arrived) < repairTimeout
}

// eventDelay is how long a request's event gives way to a repair, which needs the same disk.
const eventDelay = 50 * time.Millisecond

func (s *Snapshot) delaysEvent(r *request, now time.Time) bool {
	return s.healing && now.Sub(r.arrived) < eventDelay
}

func (s *Snapshot) node(guid events.GUID) *fabric.Node {
	node, _ := s.nodes.Get(guid)
	return node
}

func (s *Snapshot) portInfo(id events.PortID) (_ mad.PortInfo, known bool) {
	infos, _ := s.portInfos.Get(id.Node)
	if int(id.Port) >= len(infos) {
		return mad.PortInfo{}, false
	}
	return infos[id.Port].Value(), true
}

func (s *Snapshot) groupSL(g events.Group) events.SL {
	if s.multicastSL == events.NoSL {
		return g.Level
	}
	return s.multicastSL
}

// outPort returns a switch's LFT entry for a LID.
func (s *Snapshot) outPort(guid events.GUID, lid events.LID) events.Port {
	pages, _ := s.lfts.Get(guid)
	page, entry := int(lid)/lftPageSize, int(lid)%lftPageSize
	if page >= len(pages) || entry >= len(pages[page].Value()) {
		return events.NoRoute
	}
	return events.Port(pages[page].Value()[entry])
}

// An lft is a switch's LFT in pages, so that a repair copies only the pages that it writes to. Equal pages are
// stored once, and the switches of a tree have most of theirs in common.
type lft []unique.Handle[string]

const lftPageSize = 512

// blocks yields the number and the entries of each. The last may be short.
func (l lft) blocks(yield func(int, string) bool) {
	for i, page := range l {
		entries := page.Value()
		for at := 0; at < len(entries); at += events.LFTBlockSize {
			if !yield((i*lftPageSize+at)/events.LFTBlockSize, entries[at:min(at+events.LFTBlockSize, len(entries))]) {
				return
			}
		}
	}
}

// updated returns the pages of an LFT that differs from this one only by growth and in the stale pages.
func (old lft) updated(held fabric.LFT, stale *pageSet) lft {
	pages := make(lft, 0, len(held)/lftPageSize+1)
	for entries := range slices.Chunk(held, lftPageSize) {
		i := len(pages)
		if i < len(old)-1 && !stale[i] {
			pages = append(pages, old[i])
		} else {
			pages = append(pages, unique.Make(string(entries)))
		}
	}
	return pages
}

// A pageSet marks pages of an lft.
type pageSet [1 << 16 / lftPageSize]bool

func (p *pageSet) add(runs events.Runs) {
	for _, run := range runs {
		last := int(run.First) + len(run.Ports) - 1
		for page := int(run.First) / lftPageSize; page <= last/lftPageSize; page++ {
			p[page] = true
		}
	}
}

// A group is a multicast group and its members.
type group struct {
	events.Group
	mlid    events.MLID // 0 until the router has given one
	sl      events.SL   // that members are told to use
	members *btree.BTreeG[member]
}

type member struct {
	port events.PortID
	membership
}

// A membership is how a port belongs to a group. It is zero for one that does not.
type membership struct {
	state events.JoinState
	proxy bool // another port joined for it
}

func newMembers() *btree.BTreeG[member] {
	byPort := func(a, b member) bool { return a.port.Compare(b.port) < 0 }
	return btree.NewBTreeGOptions(byPort, btree.Options{NoLocks: true})
}

func (g *group) membership(port events.PortID) membership {
	m, _ := g.members.Get(member{port: port})
	return m.membership
}
