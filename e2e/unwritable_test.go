package e2e

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// healthIs is the wish that a health check ends with a status.
func healthIs(url string, status int) func() error {
	return func() error {
		answer, err := http.Get(url + "/healthz")
		if err != nil {
			return err
		}
		answer.Body.Close()
		if answer.StatusCode != status {
			return fmt.Errorf("the health check says %s", answer.Status)
		}
		return nil
	}
}

// servedBy is the wish that the stock tools find a master by its priority, and get a path from it.
func (o *ordeal) servedBy(priority string) func() error {
	return func() error {
		if said, err := o.ibsim.Run("sminfo"); !strings.Contains(said, "priority "+priority+" state 3 SMINFO_MASTER") {
			return fmt.Errorf("sminfo says %s: %v", said, err)
		}
		from, to := must(o.state.Topology.Find("host00001")), must(o.state.Topology.Find("host00021"))
		pair := fmt.Sprintf("%d:%d", from.Ports[1].LID, to.Ports[1].LID)
		if said, err := o.ibsim.Run("saquery", "--src-to-dst", pair); !strings.Contains(said, "PathRecord") {
			return fmt.Errorf("saquery says %s: %v", said, err)
		}
		return nil
	}
}

func TestAMasterThatCannotWrite(t *testing.T) {
	t.Parallel()
	o, disk := newOrdeal(t, shapes.Tree3(4, 3)), smallDisk(t)
	data, junk := embedded.Dir(disk+"/data"), disk+"/junk"
	serve := []string{"serve", "--umad", "--listen", "127.0.0.1:0", "--patience", "3s", "--sweep", "1s", "--reserve", "0"}
	o.server = o.launch("host00000", append(serve, "--data", string(data), "--priority", "2", "--metrics", "127.0.0.1:0")...)
	must(o.server.Await("SUBNET UP"))
	probes := regexp.MustCompile(`http://\S+`).FindString(o.server.Output())
	conn := must(nats.Connect(must(data.URL()), must(data.Credentials(embedded.Reader))))
	defer conn.Close()
	log := must(stream.Open(t.Context(), conn, events.DefaultFabric))
	stop := o.witness(log)
	starve := func() {
		o.await(o.truthful)
		o.await(healthIs(probes, http.StatusOK))
		fill(t, junk, 32)
		o.stir()
		o.await(healthIs(probes, http.StatusServiceUnavailable))
	}

	starve()
	must(o.server.Await("the log waits for room"))
	o.await(o.servedBy("2"))
	o.check(os.Remove(junk))

	standby := o.launch("host00020", append(serve, "--data", o.path("standby"), "--priority", "1")...)
	must(standby.Await("standing by"))
	starve()
	must(standby.Await("SUBNET UP"))
	o.await(o.servedBy("1"))
	o.check(os.Remove(junk))

	o.await(o.servedBy("2"))
	o.await(o.truthful)
	o.await(healthIs(probes, http.StatusOK))
	stop()
	o.requireKept(log)
	exits(t, 0, "check", "--data", string(data))
}
