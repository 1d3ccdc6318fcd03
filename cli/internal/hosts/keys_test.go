package hosts

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// A speaker has a host's key, and none of the bridge's checks.
type speaker struct {
	*nats.Conn
	name            events.Name
	answers         *nats.Subscription
	session, number uint64
}

func (s *site) speaker(name events.Name, n byte) *speaker {
	conn := must(s.dial(s.key(name)))
	s.Cleanup(conn.Close)
	k := &speaker{conn, name, must(conn.SubscribeSync(embedded.ToHostSubject(fabric, name))), rand.Uint64() | 1, 0}
	s.until("the server listens", func() bool {
		hello := bridge.HostRequest{Hello: &bridge.Hello{Addresses: []netip.Addr{address(n)}}}
		_, err := k.request(hello, k.answers.Subject)
		return err == nil
	})
	return k
}

func (k *speaker) send(r bridge.HostRequest, number uint64, replyTo string) {
	r.Session, r.Number = k.session, number
	subject := embedded.FromHostSubject(fabric, k.name)
	k.PublishMsg(&nats.Msg{Subject: subject, Reply: replyTo, Data: must(r.MarshalBinary())})
}

func (k *speaker) request(r bridge.HostRequest, replyTo string) (answer bridge.HostAnswer, _ error) {
	k.number++
	k.send(r, k.number, replyTo)
	message, err := k.answers.NextMsg(time.Minute)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(message.Data, &answer)
}

func TestAHostsKeyHasOnlyItsOwnTwoSubjects(t *testing.T) {
	s := newSite(t, 0)
	key := s.key("gpu1")
	refused := func(subject string, use func(*nats.Conn)) {
		conn := must(s.dial(key))
		defer conn.Close()
		use(conn)
		conn.Flush()
		if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("%s: %v", subject, err)
		}
	}
	others := []string{
		embedded.FromHostSubject(fabric, "gpu2"), embedded.ToHostSubject(fabric, "gpu2"),
		embedded.FromBridgeKeySubject(fabric, "gpu1"), embedded.ProbeSubject(fabric, "eth-leaf1"),
		fabric.Subject("eth-gpu1", events.KindEthernet), fabric.Subject("eth-leaf1", events.KindEthernet),
		embedded.QuerySubject(fabric, "status"), embedded.CommandSubject(fabric, "roce.add"),
		"$JS.API.STREAM.MSG.GET." + fabric.Stream(), "$JS.API.CONSUMER.CREATE." + fabric.Stream(), "_INBOX.a", "_R_.a",
	}
	for _, subject := range others {
		refused(subject, func(conn *nats.Conn) { conn.Publish(subject, nil) })
		traced := &nats.Msg{Subject: embedded.FromHostSubject(fabric, "gpu1")}
		traced.Header = nats.Header{"Nats-Trace-Dest": {subject}}
		refused(subject, func(conn *nats.Conn) { conn.PublishMsg(traced) })
	}
	for _, subject := range append(others, ">", "fabric.>", embedded.ToHostSubject(fabric, embedded.EveryHost)) {
		refused(subject, func(conn *nats.Conn) { conn.SubscribeSync(subject) })
	}
}

func TestTheServerIgnoresAReplySubject(t *testing.T) {
	s := newSite(t, 0)
	k := s.speaker("gpu1", 1)
	for _, subject := range []string{
		fabric.Subject("eth-leaf1", events.KindEthernet), embedded.ToHostSubject(fabric, "gpu2"),
		embedded.CommandSubject(fabric, "roce.end"),
	} {
		heard := must(s.server.Conn.SubscribeSync(subject))
		s.server.Conn.Flush()
		must(k.request(bridge.HostRequest{}, subject))
		s.server.Conn.Flush()
		if n, _, _ := heard.Pending(); n > 0 {
			t.Errorf("the server has published on %s", subject)
		}
	}
}

func TestOnlyAHostsOwnSoundConnectionsAreRegistered(t *testing.T) {
	s := newSite(t, 0)
	s.host("gpu2", 2)
	k := s.speaker("gpu1", 1)
	for _, junk := range []string{"", "{", strings.Repeat("\xff", 100)} {
		k.Publish(embedded.FromHostSubject(fabric, "gpu1"), []byte(junk))
	}
	bad := []ethernet.Connection{connection(2, 2), connection(3, 1), connection(4, 1), connection(5, 1), {ID: 6}}
	bad[1].Job, bad[2].User, bad[3].Port = "a\x1b[2J", strings.Repeat("u", 65), 22
	r := bridge.HostRequest{Asks: append(bad, connection(7, 1)), InUse: bad, Closed: []events.ConnectionID{1}}
	answer := must(k.request(r, ""))
	for i, port := range answer.Ports {
		if (port != 0) != (i == len(bad)) {
			t.Errorf("%+v gets port %d", r.Asks[i], port)
		}
	}
	if !strings.Contains(answer.Why, "10.0.0.2, which is not one of this host's") {
		t.Errorf("the answer says %q", answer.Why)
	}
	s.untilHas("gpu1", 7)
	s.untilHas("gpu2", 1)
}

func TestAHostIsHeldToItsLimits(t *testing.T) {
	s := newSite(t, 0)
	k := s.speaker("gpu1", 1)
	var r bridge.HostRequest
	for id := range events.ConnectionID(bridge.MostConnections + bridge.MostPerRequest) {
		if r.InUse = append(r.InUse, connection(id, 1)); len(r.InUse) == bridge.MostPerRequest {
			must(k.request(r, ""))
			r.InUse = nil
		}
	}
	if n := len(s.has("gpu1")); n != bridge.MostConnections {
		t.Errorf("it has %d connections", n)
	}
	other := s.speaker("gpu2", 2)
	for id := range events.ConnectionID(mostJobs + 1) {
		r.InUse = append(r.InUse, connection(id, 2))
		r.InUse[id].Job = events.Name(fmt.Sprint(id))
	}
	must(other.request(r, ""))
	if n := len(s.has("gpu2")); n != mostJobs/2 {
		t.Errorf("one user has %d jobs", n)
	}
	r.Closed, r.InUse = []events.ConnectionID{0}, r.InUse[mostJobs:]
	if answer := must(other.request(r, "")); answer.Why != "" {
		t.Errorf("after a job has ended: %s", answer.Why)
	}
	r.Closed, r.InUse = nil, nil
	for id := range events.ConnectionID(mostJobs) {
		r.InUse = append(r.InUse, connection(1000+id, 2))
		r.InUse[id].User = fmt.Sprint("user", id)
	}
	must(other.request(r, ""))
	if n := len(s.has("gpu2")); n != mostJobs {
		t.Errorf("with other users it has %d jobs", n)
	}
	r = bridge.HostRequest{Hello: &bridge.Hello{Found: make([]netip.Addr, bridge.MostAddresses+1)}}
	if answer := must(k.request(r, "")); answer.Verdict != bridge.Refused {
		t.Errorf("too many addresses get %+v", answer)
	}
	for range 4 {
		t.Cleanup(must(s.dial(s.key("gpu1"))).Close)
	}
	s.until("its oldest connection is closed", k.IsClosed)
}

func TestAHostThatSendsTooMuchIsHeardLate(t *testing.T) {
	s, began := newSite(t, 0), time.Now()
	k := s.speaker("gpu1", 1)
	long := connection(1, 1)
	long.User = strings.Repeat("u", 255) // so that it is left out, and costs the test little
	r := bridge.HostRequest{InUse: slices.Repeat([]ethernet.Connection{long}, 64)}
	charged := helloCharge
	for size := len(must(r.MarshalBinary())); charged < sendBurst+sendRate; charged += size {
		must(k.request(r, ""))
	}
	if took := time.Since(began); took < time.Second {
		t.Errorf("%d bytes were taken in %v", charged, took)
	}
}

func TestRequestsThatComeLateOrSkipOneChangeNothing(t *testing.T) {
	s := newSite(t, 0)
	k := s.speaker("gpu1", 1)
	hello := &bridge.Hello{Addresses: []netip.Addr{address(1)}}
	with := func(id events.ConnectionID) []ethernet.Connection { return []ethernet.Connection{connection(id, 1)} }
	k.number += 2 // these two were on links that the bridge gave up
	must(k.request(bridge.HostRequest{Hello: hello, InUse: with(3)}, ""))
	for i, late := range []bridge.HostRequest{{Asks: with(1)}, {Hello: hello, InUse: with(2)}} {
		k.send(late, k.number-1-uint64(i), "")
		if _, err := k.answers.NextMsg(100 * time.Millisecond); err == nil {
			t.Errorf("%+v is answered", late)
		}
	}
	if answer := must(k.request(bridge.HostRequest{InUse: with(4)}, "")); answer.Verdict != bridge.Taken {
		t.Errorf("the next request gets %+v", answer)
	}
	k.number++
	if answer := must(k.request(bridge.HostRequest{InUse: with(5)}, "")); answer.Verdict != bridge.Unknown {
		t.Errorf("a request after a lost one gets %+v", answer)
	}
	s.untilHas("gpu1", 3, 4)
}

func TestARevocationCountsOnceTheListCanBeRead(t *testing.T) {
	s := newSite(t, 0)
	k, list := s.speaker("gpu1", 1), string(s.dir.HostKeys())+".json"
	os.WriteFile(list, []byte("{?"), 0o600)
	unreadable := must(os.Stat(list))
	must(s.dial(nats.Nkey(k.Opts.Nkey, k.Opts.SignatureCB))).Close() // the server reads the list, and keeps its keys
	repaired := must(os.OpenFile(list, os.O_WRONLY, 0))
	repaired.WriteString("{}")
	repaired.Close()
	os.Chtimes(list, time.Time{}, unreadable.ModTime()) // as if only the reading had failed
	s.until("it is disconnected", k.IsClosed)
}

func TestAKeyCountsOnlyWithItsSeedAndUntilItIsRevoked(t *testing.T) {
	s := newSite(t, 0)
	k, other := s.speaker("gpu1", 1), s.speaker("gpu2", 2)
	seed := must(nkeys.CreateUser())
	reader := must(nats.Connect(s.server.URL(), must(s.dir.Credentials(embedded.Reader))))
	defer reader.Close()
	for _, public := range []string{k.Opts.Nkey, reader.Opts.Nkey, must(seed.PublicKey())} {
		if _, err := s.dial(nats.Nkey(public, seed.Sign)); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("with another seed: %v", err)
		}
	}
	if _, err := s.dial(nil); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("with no key: %v", err)
	}
	kept := must(nkeys.ParseDecoratedNKey(must(os.ReadFile(s.dir.HostKeys().Path("gpu1")))))
	must(s.dir.HostKeys().Revoke([]events.Name{"gpu1"}))
	s.until("it is disconnected", k.IsClosed)
	s.speaker("gpu1", 1) // with a new key
	if _, err := s.dial(nats.Nkey(k.Opts.Nkey, kept.Sign)); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("with the revoked key: %v", err)
	}
	must(other.request(bridge.HostRequest{}, ""))
}
