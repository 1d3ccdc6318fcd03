package e2e

import (
	"net/http"
	"os"
	"regexp"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestAMasterThatCannotWrite(t *testing.T) {
	t.Parallel()
	s, disk := newIbsimSite(t, shapes.Tree3(4, 3)), smallDisk(t)
	data, junk := embedded.Dir(disk+"/data"), disk+"/junk"
	serve := []string{
		"serve", "--umad", "--listen", "127.0.0.1:0", "--patience", "3s", "--sweep", "1s", "--reserve", "0",
	}
	master := append(serve, "--data", string(data), "--priority", "2", "--metrics", "127.0.0.1:0")
	s.server = s.launch("host00000", master...)
	must(s.server.Await("SUBNET UP"))
	probes := regexp.MustCompile(`http://\S+`).FindString(s.server.Output())
	conn := must(nats.Connect(must(data.URL()), must(data.Credentials(embedded.Reader))))
	defer conn.Close()
	log := must(stream.Open(t.Context(), conn, events.DefaultFabric))
	stop := s.follow(log)
	fillDisk := func() {
		s.await(s.verified)
		s.await(healthIs(probes, http.StatusOK))
		fill(t, junk, 32)
		s.changeCable()
		s.await(healthIs(probes, http.StatusServiceUnavailable))
	}

	fillDisk()
	must(s.server.Await("the log waits for room"))
	s.await(s.servedBy("2"))
	s.check(os.Remove(junk))

	standby := s.launch("host00020", append(serve, "--data", s.path("standby"), "--priority", "1")...)
	must(standby.Await("standing by"))
	fillDisk()
	must(standby.Await("SUBNET UP"))
	s.await(s.servedBy("1"))
	s.check(os.Remove(junk))

	s.await(s.servedBy("2"))
	s.await(s.verified)
	s.await(healthIs(probes, http.StatusOK))
	stop()
	s.requireKept(log)
	exits(t, 0, "check", "--data", string(data))
}
