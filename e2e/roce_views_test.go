package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/ethernet/table"
	"github.com/fabricctl/fabricctl/projector/faults"
	"github.com/fabricctl/fabricctl/projector/history"
)

// railTable has two pods of four hosts, with a leaf for each of two rails, and three spines under three cores.
func railTable() string {
	var text strings.Builder
	for pod := range 2 {
		for rail := range 2 {
			for n := range 4 {
				fmt.Fprintf(&text, "host gpu%d 10.%d.%d.%d pod%[3]d-rail%[2]d:swp%[4]d\n", 4*pod+n+1, rail, pod, n+1)
			}
			for spine := range 3 {
				fmt.Fprintf(&text, "cable pod%d-rail%d:up%d pod%[1]d-spine%[3]d:down%[2]d\n", pod, rail, spine)
			}
		}
		for spine := range 3 {
			fmt.Fprintf(&text, "cable pod%d-spine%d:up core%[2]d:down%[1]d\n", pod, spine)
		}
	}
	return text.String()
}

// overSpine leads from the first pod to the second, on rail 1.
func overSpine(port events.UDPPort, spine int) events.Course {
	const path = "pod0-rail1:up%d pod0-spine%[1]d:up core%[1]d:down1 pod1-spine%[1]d:down1"
	return events.Course{Port: port, Path: events.Path(fmt.Sprintf(path, spine))}
}

// siteWithADeadJob has the log of a night in which job 4711 lost a cable, and died. Job short came and went meanwhile.
func siteWithADeadJob(t *testing.T) *site {
	s := &site{TB: t, folder: t.TempDir()}
	s.check(started(t, exec.Command("fabricctl", s.serveArgs("--roce")...), "started").Stop())
	quiet := slog.New(slog.DiscardHandler)
	server := must(embedded.Serve(embedded.Dir(s.path("data")), events.DefaultFabric, "127.0.0.1:0", quiet))
	defer server.Close()
	log := must(stream.Create(t.Context(), server.Conn, events.DefaultFabric))
	writer := must(log.Writer(t.Context(), events.ByRoCE))
	now, last := time.Now().Add(-6*time.Hour), events.Seq(0)
	add := func(bodies ...events.Body) {
		for _, body := range bodies {
			now = now.Add(50 * time.Millisecond)
			last = must(writer.Append(t.Context(), now, 0, body))
		}
	}
	measured := func(text string) *events.Ethernet { // as the bridges would tell it
		s.check(os.WriteFile(s.path("table"), []byte(text), 0o600))
		all := must(table.Load(s.path("table")))
		all.Imported = false
		for i := range all.Switches {
			all.Switches[i].Revision = 1
		}
		return all
	}
	connection := func(job events.Name, n, spine, spineInUse int) events.OpenConnection {
		c := events.OpenConnection{Job: job, User: escapeName + scriptName}
		c.Host, c.ID = events.Name(fmt.Sprint("gpu", n)), events.ConnectionID(len(job))
		c.From, c.To = netip.AddrFrom4([4]byte{10, 1, 0, byte(n)}), netip.AddrFrom4([4]byte{10, 1, 1, byte(n)})
		c.Planned, c.InUse = overSpine(events.UDPPort(50000+n), spine), overSpine(events.UDPPort(50000+n), spineInUse)
		return c
	}
	open := func(all ...events.OpenConnection) events.Body { return &events.Connections{Open: all} }
	closed := func(c events.OpenConnection) events.Body {
		return &events.Connections{Closed: []events.ConnectionKey{c.ConnectionKey}}
	}
	one, two, short := connection("4711", 1, 0, 0), connection("4711", 2, 1, 1), connection("short", 3, 2, 2)

	add(measured(railTable()), &events.Steering{Basis: 1}, open(one, two), open(short)) // 1 to 4
	now = now.Add(time.Hour)
	add(measured(strings.Replace(railTable(), "pod0-spine0:down1", "pod0-spine0:down1 down", 1))) // 5
	add(closed(short), open(connection("4711", 1, 0, 1)), &events.Steering{Basis: last})          // 6 to 8
	now = now.Add(time.Minute)
	add(closed(one), closed(two)) // 9 and 10
	return s
}

func TestAJobThatNobodyRegisteredIsFoundAfterItsEnd(t *testing.T) {
	t.Parallel()
	s := siteWithADeadJob(t)
	for _, use := range [][2]string{
		{"roce flows 4711", `gpu1 +gpu5 +50001 +849 +pod0-rail1:up0 +pod0-spine0:up .* port 50001 by pod0-rail1:up1 `},
		{"roce flows 4711", `\n4711 .* gpu2 .* as planned\njob 4711 ended at .*event 8\n$`},
		{"roce flows 4711 --json", "^fabricctl: job 4711 ended at .*`--at 8` shows"},
		{"roce flows --from gpu2 --at 4", `^JOB.*\n4711 .* gpu6 .*\n$`},
		{"roce flows 4711 --at 2", `no job is called "4711"`},
		{"roce flows", `^No flows`},
		{"path gpu1 gpu5 --job 4711", `(?s)UDP port 50001\n.*core1 .*\n  planned: port 50001, by pod0-rail1:up0 `},
		{"path gpu5 gpu1 --at 5", `BROKEN: pod0-rail1:up0 was down`},
		{"incidents --job 4711", `\n5 .* 1 +100ms +0 +1 +pod0-rail1:up0 - pod0-spine0:down1 went down\n\n`},
		{"incidents --job short", `^No incident cut off`},
		{"incidents --hosts gpu[1,5]", `\n5 `},
		{"incidents --all", `^ID.*\n5 .*\n\n`},
		{"incidents 5", `\n5 .*\n7 .* 1 connection was measured on another path, in job 4711\n8 `},
		{"why 3", `decided +2 connections were opened, in job 4711`},
		{"status --at 8", `(?s)^faults +2 warnings.*2 of those flows; 1 not as planned.*busiest link +2 flows`},
		{"faults --at 8", `link_shared .* share pod0-rail1:up1, while pod0-rail1:up2 is idle +gpu\[1-4\] `},
		{"faults", `^ID.*\n.*link_down.*\nfabricctl: 1 fault`},
		{"links pod0-rail1:up1 --at 8", `\npod0-rail1:up1 +pod0-spine1:down1 +2 +0 +active\n$`},
		{"events --node core0 --until 4", `^{"seq":1,.*\n{"seq":3,.*\n$`},
		{"watch --after 2 --node pod0-spine1", `^{"seq":7,.*"in_use":.*\nno server`},
		{"watch --after 2", `^.*"jobs_begun":\["4711"\]}\n.*"jobs_begun":\["short"\]}\n.*"links".*\n` +
			`.*"jobs_ended":\["short"\]}\n.*"flows".*\n{"seq":10,.*"jobs_ended":\["4711"\]}\nno server`},
	} {
		command, wanted := use[0], use[1]
		_, stdout, stderr := s.try(strings.Fields(command)...)
		text := stdout + stderr
		if !regexp.MustCompile(wanted).MatchString(text) || strings.ContainsAny(text, "\x1b\u009b\a") {
			t.Errorf("%s does not print %s, but:\n%s", command, wanted, text)
		}
	}
	if hit := result[[]history.Incident](s, "incidents", "--job", "4711"); len(hit) != 1 || hit[0].Entries != 0 {
		t.Errorf("no connection can get another port, but there is %+v", hit)
	}
}

func TestTheConsoleFindsAJobOnThreeTiers(t *testing.T) {
	t.Parallel()
	s := siteWithADeadJob(t)
	s.run("report", "--job", "4711", "--out", s.path("report.html"))
	b := newBrowser(t)
	b.open("file://" + s.path("report.html"))
	b.shows("main", "pod0-rail1:up1 → pod0-spine1:up → core1:down1")
	b.review("roce-report")

	b.open(linkOf(started(t, exec.Command("fabricctl", "console", "--data", s.path("data")), "/signin/")))
	b.shows("#faults", "pod0-rail1:up0 - pod0-spine0:down1 is down")
	b.shows("#map", "8 hosts")
	b.review("roce-now")
	b.typeInto("#search", "gpu1"+kb.Enter)
	b.shows("#panel", "10.1.0.1")
	b.review("roce-host")
	b.typeInto("#search", "4711"+kb.Enter)
	b.shows("#verdict", "This job was hit")
	b.shows("#flows", "port 50001 by pod0-rail1:up1")
	b.shows("main", "gpu[1-2,5-6]")
	b.has("#map .used")
	b.resize(1360, 1500)
	b.review("roce-job")
}

func TestAnEthernetFaultReachesSubscribersAndMetrics(t *testing.T) {
	t.Parallel()
	s := &site{TB: t, folder: t.TempDir()}
	server := started(t, exec.Command("fabricctl", s.serveArgs("--roce", "--metrics", "127.0.0.1:0")...), "started")
	data := embedded.Dir(s.path("data"))
	conn := must(nats.Connect(must(data.URL()), must(data.Credentials(embedded.Reader))))
	defer conn.Close()
	subscription := must(conn.SubscribeSync("fabricctl.default.faults"))
	s.check(conn.Flush())
	cut := regexp.MustCompile(`cable pod1-rail0:.*`).ReplaceAllString(railTable(), "$0 down")
	for i, want := range []faults.ChangeKind{faults.Raised, faults.Cleared} {
		s.check(os.WriteFile(s.path("table"), []byte([]string{cut, railTable()}[i]), 0o600))
		s.run("roce", "import", s.path("table"))
		var change faults.Change
		s.check(json.Unmarshal(must(subscription.NextMsg(rig.Timeout)).Data, &change))
		got := fmt.Sprint(change.Places, change.Hosts)
		if change.Change != want || got != "[pod1-rail0] [gpu5 gpu6 gpu7 gpu8]" {
			t.Errorf("want a leaf %s, got %+v", want, change)
		}
		web := regexp.MustCompile(`http://\S+`).FindString(server.Output())
		requireLines(t, web+"/metrics", "fabricctl_roce_flows 0",
			fmt.Sprint(`fabricctl_faults\{kind="switch_down",severity="critical"\} `, 1-i),
			fmt.Sprint("fabricctl_hosts_to_take_out ", 4-4*i))
	}
}
