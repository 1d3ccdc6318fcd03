package hosts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

const brief = 600 * time.Millisecond // a timeout for the tests that wait for one

func TestAConnectionIsAskedForUsedAndClosed(t *testing.T) {
	s := newSite(t, 0)
	host, _ := s.host("gpu1.rack", 1)
	c := connection(2, 1)
	if c.Port = host.Ask(t.Context(), c); c.Port != plannedPort {
		t.Fatalf("the port is %d", c.Port)
	}
	host.InUse(c)
	host.Close(1)
	s.untilHas("gpu1.rack", 2)
	s.until("the port is confirmed", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.told["gpu1.rack"][2] == plannedPort
	})
}

func TestTheRouterEndsWithTheHostsSetWhateverIsInterrupted(t *testing.T) {
	s := newSite(t, brief)
	host, _ := s.host("gpu1", 1)
	open, chance := []events.ConnectionID{1}, rand.New(rand.NewPCG(1, 2))
	for id := events.ConnectionID(2); id < 3000; id++ {
		if id%10 == 0 { // some asks are answered, and some given up
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(chance.IntN(500))*time.Microsecond)
			host.Ask(ctx, connection(id, 1))
			cancel()
		}
		host.InUse(connection(id, 1))
		open = append(open, id)
		if i := chance.IntN(2 * len(open)); i < len(open) {
			host.Close(open[i])
			open = slices.Delete(open, i, i+1)
		}
		if id%700 == 0 {
			s.stop()
			s.serve()
		}
	}
	s.untilHas("gpu1", open...)
	s.stop()
	s.serve()
	s.untilHas("gpu1", open...) // with only a heartbeat to tell of the new term
}

func TestAsksDoNotWaitForAServerThatIsAway(t *testing.T) {
	s := newSite(t, 0)
	s.stop()
	host := s.bridge(s.key("gpu1"), bridge.HostOptions{Name: "gpu1", Addresses: []netip.Addr{address(1)}})
	s.background(host.Run)
	if port := host.Ask(t.Context(), connection(7, 1)); port != 0 {
		t.Errorf("the port is %d", port)
	}
	host.InUse(connection(7, 1))
	s.serve()
	s.untilHas("gpu1", 7)
}

func TestAnUnheardHostIsReleasedAndGetsItsConnectionsBack(t *testing.T) {
	s := newSite(t, brief)
	lost, stop := s.host("gpu1", 1)
	s.host("gpu2", 2)
	stop()
	stopped := time.Now()
	s.untilHas("gpu1")
	s.until("the log has it", func() bool { return !s.logged("gpu1").Unheard.IsZero() })
	if since := s.logged("gpu1").Unheard; time.Since(since) < brief || since.After(stopped.Add(brief/2)) {
		t.Errorf("it stopped at %v, and is unheard since %v", stopped, since)
	}
	s.untilHas("gpu2", 1)
	s.background(lost.Run)
	s.untilHas("gpu1", 1)
	if host := s.logged("gpu1"); !host.Unheard.IsZero() || host.Address != address(1) {
		t.Errorf("it is back as %+v", host)
	}
}

func TestANewServerReleasesAHostThatItNeverHears(t *testing.T) {
	s := newSite(t, brief)
	_, stop := s.host("gpu1", 1)
	s.stop()
	stop()
	began := time.Now()
	s.serve()
	s.until("the log has it", func() bool { return !s.logged("gpu1").Unheard.IsZero() })
	if waited := time.Since(began); waited < brief {
		t.Errorf("it was given %v", waited)
	}
}

func TestAServerThatWasAwayReleasesNobody(t *testing.T) {
	s := &service{Options: Options{Timeout: Timeout}, hosts: map[events.Name]*host{}}
	w := newWatch(s)
	sweep := func(times int, listened bool, heard ...events.Name) (released int) {
		for range times {
			for _, name := range heard {
				s.hosts[name].quiet = 0
			}
			for _, h := range w.advance(listened) {
				h.released, released = true, released+1
			}
		}
		return released
	}
	for n := range 100 {
		s.add(events.Name(fmt.Sprint("gpu", n)))
	}
	if n := sweep(1000, false); n > 0 {
		t.Errorf("without NATS it released %d", n)
	}
	if n := sweep(5*sweepsPerTimeout, true); n > 0 {
		t.Errorf("cut off from all hosts it released %d", n)
	}
	if n := sweep(sweepsPerTimeout, true, "gpu0"); n > 0 {
		t.Errorf("it released %d as soon as one was back", n)
	}
	if n := sweep(3, true, "gpu0"); n != 99 {
		t.Errorf("it released %d of the 99 that stayed away", n)
	}
}

func TestTheNewerOfTwoBridgesStays(t *testing.T) {
	s := newSite(t, 0)
	options := bridge.HostOptions{Name: "gpu1", Addresses: []netip.Addr{address(1)}}
	older, newer, ended := s.bridge(s.key("gpu1"), options), s.bridge(s.key("gpu1"), options), make(chan error)
	older.InUse(connection(1, 1))
	newer.InUse(connection(2, 1))
	go func() { ended <- older.Run(t.Context()) }()
	s.untilHas("gpu1", 1)
	s.background(newer.Run)
	if err := <-ended; !errors.Is(err, bridge.ErrReplaced) {
		t.Errorf("the older ends with %v", err)
	}
	s.untilHas("gpu1", 2)
}

func TestAForgottenHostReportsAgain(t *testing.T) {
	s := newSite(t, brief)
	s.host("gpu1", 1)
	must(s.options.Append(t.Context(), &events.Ethernet{Gone: []events.Name{"gpu1"}}))
	s.until("it is back", func() bool { return s.logged("gpu1").Bridged })
}

func TestABridgeFindsItsRailsAlsoWhenTheyComeLate(t *testing.T) {
	s, sysfs := newSite(t, 0), t.TempDir()
	gid := func(device, layer string, index int, kind, gid string) {
		for path, text := range map[string]string{
			"link_layer": layer, fmt.Sprint("gids/", index): gid, fmt.Sprint("gid_attrs/types/", index): kind,
		} {
			path = filepath.Join(sysfs, device, "ports/1", path)
			os.MkdirAll(filepath.Dir(path), 0o700)
			os.WriteFile(path, []byte(text+"\n"), 0o600)
		}
	}
	const mapped = "0000:0000:0000:0000:0000:ffff:0a00:00"
	gid("mlx5_0", "Ethernet", 0, "RoCE v2", "fe80:0000:0000:0000:0a00:27ff:fe00:0001")
	gid("mlx5_0", "Ethernet", 1, "IB/RoCE v1", mapped+"07")
	gid("mlx5_0", "Ethernet", 2, "RoCE v2", mapped+"02")
	gid("mlx5_1", "Ethernet", 0, "RoCE v2", mapped+"01")
	gid("mlx5_1", "Ethernet", 1, "RoCE v2", mapped+"09") // another host's
	gid("mlx5_2", "InfiniBand", 0, "RoCE v2", mapped+"08")
	s.host("gpu9", 9)
	host := s.bridge(s.key("gpu1"), bridge.HostOptions{Name: "gpu1", Sysfs: sysfs})
	host.InUse(connection(1, 2))
	s.background(host.Run)
	s.untilHas("gpu1", 1)
	gid("mlx5_3", "Ethernet", 0, "RoCE v2", mapped+"03")
	if port := host.Ask(t.Context(), connection(2, 3)); port != plannedPort {
		t.Errorf("on the late rail the port is %d", port)
	}
	if got := s.logged("gpu1").Addresses(); !slices.Equal(got, []netip.Addr{address(1), address(2), address(3)}) {
		t.Errorf("its addresses are %v", got)
	}
}

func TestAFileGetsMoreFlowsThanOneMessageHolds(t *testing.T) {
	const flows = 10_000
	s, path := newSite(t, 0), filepath.Join(t.TempDir(), "ports.json")
	options := bridge.HostOptions{Name: "gpu1", Addresses: []netip.Addr{address(1), address(2)}, File: path}
	s.background(s.bridge(s.key("gpu1"), options).Run)
	s.until("it is known", func() bool { return s.logged("gpu1").Bridged })
	job, steering := &events.Job{Name: "job"}, &events.Steering{}
	for i := range flows + 1 {
		job.Flows = append(job.Flows, connection(0, byte(1+i%2+2*(i/flows))).Pair) // the last is another host's
		steering.Choices = append(steering.Choices, events.Choice{Job: "job", Flow: i, Port: plannedPort})
	}
	steering.Basis = must(s.options.Append(t.Context(), job))
	steered := must(s.options.Append(t.Context(), steering))
	s.until("both rails are delivered", func() bool {
		delivered := s.state().Ethernet.Delivered
		return delivered[address(1)] == steered && delivered[address(2)] == steered
	})
	var file struct{ Flows []ethernet.Entry }
	if err := json.Unmarshal(must(os.ReadFile(path)), &file); err != nil || len(file.Flows) != flows {
		t.Errorf("the file has %d flows: %v", len(file.Flows), err)
	}
	for event := range s.options.Projection.Events(t.Context(), steered, s.state().Seq) {
		if event.Author != "eth-gpu1" || event.Kind != events.KindDelivered || event.Cause != steered {
			t.Errorf("after the steering comes %+v", event.Header)
		}
	}
}

func TestManyHostsAreLoggedInFewEventsAndOnlyOnce(t *testing.T) {
	const hosts = 100
	s := newSite(t, 0)
	var names []events.Name
	for n := range byte(hosts) {
		names = append(names, events.Name(fmt.Sprint("gpu", n)))
		options := bridge.HostOptions{Name: names[n], Addresses: []netip.Addr{address(n)}}
		host := s.bridge(must(s.dir.Credentials(embedded.Bridge)), options)
		host.InUse(connection(1, n))
		s.background(host.Run)
	}
	for _, name := range names {
		s.untilHas(name, 1)
	}
	logged := s.state().Seq
	if logged > hosts/2 {
		t.Errorf("they took %d events", logged)
	}
	s.stop()
	if err := s.server.Restart(); err != nil {
		t.Fatal(err)
	}
	s.serve()
	for _, name := range names {
		s.untilHas(name, 1)
	}
	if now := s.state().Seq; now != logged {
		t.Errorf("their return took %d events", now-logged)
	}
}

func TestABridgeSaysWhyItIsRefused(t *testing.T) {
	s := newSite(t, 0)
	s.host("gpu1", 1)
	must(s.options.Append(t.Context(), &events.Ethernet{
		Imported: true, Switches: []events.EthernetSwitch{{Name: "leaf1"}},
		Hosts: []events.EthernetHost{{Name: "gpu3", Address: address(3)}},
	}))
	before := s.state().Seq
	for _, c := range []struct {
		key, name events.Name
		addresses []netip.Addr
		says      string
	}{
		{"gpu2", "gpu1", []netip.Addr{address(2)}, "may not speak for this host"},
		{"gpu2", "gpu2", []netip.Addr{address(2), address(1)}, "10.0.0.1 is the address of gpu1"},
		{"gpu2", "gpu2", []netip.Addr{address(3)}, "10.0.0.3 is the address of gpu3"},
		{"gpu2", "gpu2", []netip.Addr{netip.IPv4Unspecified()}, "not a host's IP address"},
		{"gpu2", "gpu2", nil, "give its --address"},
		{"leaf1", "leaf1", []netip.Addr{address(4)}, "the name of a switch"},
	} {
		err := s.bridge(s.key(c.key), bridge.HostOptions{Name: c.name, Addresses: c.addresses}).Run(t.Context())
		if !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: %v", c, err)
		}
	}
	if now := s.state().Seq; now != before {
		t.Errorf("%d events were logged", now-before)
	}
	// The key of all bridges may give an address a second name.
	options := bridge.HostOptions{Name: "gpu3-a", Addresses: []netip.Addr{address(3)}}
	s.background(s.bridge(must(s.dir.Credentials(embedded.Bridge)), options).Run)
	s.until("it is known", func() bool { return s.logged("gpu3-a").Address == address(3) })
}
