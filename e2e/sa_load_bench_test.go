package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// BenchmarkSALoad times the healing of a cut while every host of a large tree joins the broadcast group and asks for
// a path, against the same cut in quiet, turn by turn. All requests come at once, and the cut follows them after a
// lead, so that it meets each stage of the work. Run it with -benchtime 1x.
func BenchmarkSALoad(b *testing.B) {
	r := newSALoad(b)
	for _, lead := range []time.Duration{0, 5, 10, 20, 40} {
		lead *= time.Millisecond
		b.Run(fmt.Sprint("lead-", lead), func(b *testing.B) {
			r.B = b
			const turns = 5
			var quiet, saLoaded, served []time.Duration
			for range turns {
				quiet = append(quiet, r.healAfter(0))
				r.mend()
				began := r.askAll(mad.Set)
				saLoaded = append(saLoaded, r.healAfter(lead))
				r.awaitAll()
				served = append(served, time.Since(began))
				r.mend()
				r.askAll(mad.Delete)
				r.awaitAll()
				r.rest()
			}
			b.Log(quiet, saLoaded)
			b.ReportMetric(median(quiet).Seconds()*1000, "quiet-ms")
			b.ReportMetric(median(saLoaded).Seconds()/median(quiet).Seconds(), "ratio")
			b.ReportMetric(median(served).Seconds()*1000, "all-answered-ms")
		})
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// An saLoad is a site whose hosts all ask at once.
type saLoad struct {
	*liveSite
	hosts []events.PortStatus
	place string // an uplink of the last leaf
}

func newSALoad(b *testing.B) *saLoad {
	tree := shapes.Tree3(12, 18)
	r := &saLoad{liveSite: newLiveSite(b, tree)}
	for _, node := range tree.Sorted() {
		if !node.IsSwitch() {
			r.hosts = append(r.hosts, node.Ports[1])
		}
	}
	leaf := r.hosts[len(r.hosts)-1].Peer.Node
	r.place = fmt.Sprintf("%v:%d", leaf, slices.Collect(tree.Trunks(leaf).All())[0])
	r.rest()
	return r
}

func (r *saLoad) healAfter(lead time.Duration) time.Duration {
	time.Sleep(lead)
	return r.setCut(r.place, true)
}

func (r *saLoad) mend() {
	r.setCut(r.place, false)
	r.rest()
}

// rest waits until the log is still, and so the trees are written.
func (r *saLoad) rest() {
	for was, now := events.Seq(0), events.Seq(1); was != now; was, now = now, must(r.log.Last(r.Context())) {
		time.Sleep(100 * time.Millisecond)
	}
}

// askAll has each host join or leave, and ask for the path to a host half the fabric away.
func (r *saLoad) askAll(method mad.Method) (began time.Time) {
	began = time.Now()
	gid := func(host int) mad.GID {
		return mad.GID{Prefix: mad.SubnetPrefix, GUID: r.hosts[host%len(r.hosts)].GUID}
	}
	for i, host := range r.hosts {
		member := mad.MCMemberRecord{
			MGID: mad.GroupGID(events.DefaultPartition.Broadcast().MGID), PortGID: gid(i), JoinState: events.FullMember,
		}
		path := mad.PathRecord{SGID: gid(i), DGID: gid(i + len(r.hosts)/2)}
		join := mad.NewQuery(method, mad.AttrMCMemberRecord, member.Encode(), mad.ToJoin)
		find := mad.NewQuery(mad.Get, mad.AttrPathRecord, path.Encode(), mad.PathSGID|mad.PathDGID)
		if !r.devices.Port(host.PortID).Ask(join) || !r.devices.Port(host.PortID).Ask(find) {
			r.Fatalf("%v cannot reach the manager", host.PortID)
		}
	}
	return began
}

// awaitAll requires that both requests of each host are granted. An answer that meets the dead cable is lost, and
// its host would ask again, so the hosts of that leaf may go without.
func (r *saLoad) awaitAll() {
	leaf, deadline := r.hosts[len(r.hosts)-1].Peer.Node, time.Now().Add(5*time.Second)
	for _, host := range r.hosts {
		for answers := 0; answers < 2; {
			switch answer := r.devices.Port(host.PortID).NextAnswer(); {
			case answer != nil && answer.Status() == mad.OK:
				answers++
			case answer != nil:
				r.Fatalf("%v was %v", host.PortID, answer.Status())
			case host.Peer.Node == leaf:
				answers++
			case time.Now().After(deadline):
				r.Fatalf("%v has no answer", host.PortID)
			default:
				time.Sleep(time.Millisecond)
			}
		}
	}
}
