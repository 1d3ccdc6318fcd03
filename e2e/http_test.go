package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// An httpReader asks a site's server as a script would.
type httpReader struct {
	testing.TB
	*http.Client
	origin, token string
}

func newHTTPReader(s *site, server *rig.Process) httpReader {
	origin, _, _ := strings.Cut(linkOf(server), "/signin")
	token := string(must(os.ReadFile(s.path("data/keys/reader.token"))))
	return httpReader{s.TB, &http.Client{Timeout: rig.Timeout}, origin, token}
}

// send takes headers as names and values. The token goes unless they have another Authorization.
func (r httpReader) send(method, path string, headers ...string) *http.Response {
	request := must(http.NewRequestWithContext(r.Context(), method, r.origin+path, nil))
	request.Header.Set("Authorization", "Bearer "+r.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return must(r.Do(request))
}

func (r httpReader) get(query string) string {
	r.Helper()
	response := r.send(http.MethodGet, "/api/v1/"+query)
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != http.StatusOK {
		r.Errorf("%s: %s %s", query, response.Status, text)
	}
	return text
}

func (r httpReader) requireStatus(want int, method, path string, headers ...string) {
	r.Helper()
	response := r.send(method, path, headers...)
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != want {
		r.Errorf("%s %.80s %q: %s, and not %d: %s", method, path, headers, response.Status, want, text)
	}
}

// httpQueries has a use of every query, and the command that prints the same, where there is one.
var httpQueries = [][2]string{
	{"status", "status"}, {"status?at=6", "status --at 6"},
	{"faults", "faults"}, {"faults?at=6", "faults --at 6"}, {"faults?accepted=true", "faults --accepted"},
	{"incidents", "incidents"}, {"incidents?at=6&all=true", "incidents --until 6 --all"},
	{"incidents?hosts=host[00000-00007]&last=1", "incidents --hosts host[00000-00007] --last 1"},
	{"history?place=leaf0", "history leaf0"},
	{"hosts", "hosts"}, {"switches?at=6", "switches --at 6"}, {"links?node=leaf0", "links leaf0"},
	{"path?from=host00000&to=host00005&at=6", "path host00000 host00005 --at 6"},
	{"why?event=8", "why 8"}, {"diff?from=6", "diff 6"},
	{"whatif?places=leaf1&places=leaf2:5", "whatif leaf1 leaf2:5"}, {"rebalance", "rebalance"},
	{"partitions", "partitions"}, {"memberships?node=host00001", "partitions host00001"},
	{"groups", "groups"}, {"group?group=0xc000", "groups 0xc000"},
	{"roce.flows", "roce flows"},
	{"links?node=gpu1", "links gpu1"}, {"incidents?job=train", "incidents --job train"},
	{"job?job=train", ""}, {"search?text=train", ""}, {"map?job=train&place=gpu1", ""}, {"panel?place=gpu1", ""},
	{"cabling", "cabling"},
	{"partitions.conf", ""}, {"top", ""}, {"report", ""}, {"config", ""}, {"moment", ""}, {"names?at=6", ""}, {"nodes?names=leaf0", ""},
	{"faults.brief", ""}, {"timeline", ""}, {"steps?id=8", ""}, {"job?hosts=host00000", ""}, {"search?text=leaf", ""},
	{"map?load=true&from=host00000&to=host00005&before=6", ""}, {"panel?place=leaf1:swp49", ""},
}

func TestHTTPGivesTheJSONOfTheCommandsAndFitsItsDocument(t *testing.T) {
	t.Parallel()
	s := &site{TB: t, folder: t.TempDir()}
	inZone := func(args ...string) *exec.Cmd {
		command := exec.Command("fabricctl", args...)
		command.Env = append(os.Environ(), "TZ=Asia/Kolkata")
		return command
	}
	s.serve(inZone(s.serveArgs("--sim", "--counters", "100ms")...))
	s.run("sim", "cut", "leaf0:5", "--wait")
	s.run("roce", "import", "../docs/roce-table.txt")
	s.run("roce", "add", "train", "--ring", "gpu[1-8]")
	for deadline := time.Now().Add(rig.Timeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if status, _, _ := s.try("top"); status == 0 { // it has samples
			break
		}
	}
	r := newHTTPReader(s, s.server)
	text := r.get("openapi.json")
	compiler := jsonschema.NewCompiler()
	s.check(compiler.AddResource("urn:api", must(jsonschema.UnmarshalJSON(strings.NewReader(text)))))
	asked := map[string]bool{"events": true}
	for _, use := range httpQueries {
		name, _, _ := strings.Cut(use[0], "?")
		asked[name] = true
		const schemaOf = "urn:api#/paths/~1api~1v1~1%s/get/responses/200/content/application~1json/schema"
		got := must(jsonschema.UnmarshalJSON(strings.NewReader(r.get(use[0]))))
		if err := must(compiler.Compile(fmt.Sprintf(schemaOf, name))).Validate(got); err != nil {
			t.Errorf("%s does not fit the document: %v", use[0], err)
		}
		if use[1] != "" {
			printed, _ := inZone(append(strings.Fields(use[1]), "--json", "--data", s.path("data"))...).Output()
			if diff := gocmp.Diff(must(jsonschema.UnmarshalJSON(bytes.NewReader(printed))), got); diff != "" {
				t.Errorf("%s differs from `%s`:\n%s", use[0], use[1], diff)
			}
		}
	}
	_, streamed, _ := strings.Cut(r.get("events?after=0&at=1"), "data: ")
	printed := must(inZone("events", "--until", "1", "--data", s.path("data")).Output())
	if streamed != string(printed)+"\n" {
		t.Errorf("the stream has %s, and `events` prints %s", streamed, printed)
	}
	var document struct {
		Paths map[string]struct {
			Get struct{ Parameters []struct{ Name string } }
		}
	}
	s.check(json.Unmarshal([]byte(text), &document))
	for path, item := range document.Paths {
		if !asked[strings.TrimPrefix(path, "/api/v1/")] {
			t.Errorf("httpQueries has no use of %s", path)
		}
		if !strings.Contains(fmt.Sprint(item.Get.Parameters), "{at}") {
			t.Errorf("%s lacks the parameter at", path)
		}
	}
}

func TestHTTPRefusesStrangersAndOnlyReads(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(2, 1, 1, 1))
	r, status := newHTTPReader(s, s.server), "/api/v1/status"
	for _, path := range []string{status, "/api/v1/events", "/api/v1/openapi.json", "/api/v1/nothing"} {
		r.requireStatus(401, "GET", path, "Authorization", "")
		r.requireStatus(401, "GET", path, "Authorization", "Bearer "+r.token[1:])
		r.requireStatus(401, "GET", path+"?token="+r.token, "Authorization", "")
	}
	for _, path := range []string{status, "/", "/static/console.js"} {
		r.requireStatus(403, "GET", path, "Host", "fabric.example")
		r.requireStatus(403, "GET", path, "Host", "127.0.0.1.example")
		r.requireStatus(403, "GET", path, "Origin", "http://fabric.example")
		r.requireStatus(403, "GET", path, "Origin", "http://127.0.0.1:1")
		r.requireStatus(403, "GET", path, "Origin", "null")
		r.requireStatus(200, "GET", path, "Origin", r.origin)
		r.requireStatus(200, "GET", path, "Host", "localhost:8080") // a tunnel
	}
	r.requireStatus(403, "GET", status, "Sec-Fetch-Site", "same-site")
	r.requireStatus(405, "POST", status)
	r.requireStatus(404, "GET", "/api/v1/drain?place=leaf0")
	for _, query := range []string{"status?when=3", "status?at=soon", "status?at=99999", "path", "incidents?last=-1"} {
		r.requireStatus(400, "GET", "/api/v1/"+query)
	}
	r.requireStatus(431, "GET", status+"?at="+strings.Repeat("1", 300<<10))
	page := r.send("GET", "/")
	defer page.Body.Close()
	if policy := page.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") ||
		strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}

	for _, want := range []int{200, 401} { // the link works once
		r.Jar = must(cookiejar.New(nil))
		r.requireStatus(200, "GET", strings.TrimPrefix(linkOf(s.server), r.origin), "Authorization", "")
		r.requireStatus(want, "GET", status, "Authorization", "")
	}
	if strings.Contains(s.server.Output(), r.token) {
		t.Error("the token was logged")
	}
	if mode := must(os.Stat(s.path("data/keys/reader.token"))).Mode(); mode != 0o600 {
		t.Errorf("the token's file has mode %v", mode)
	}
}

func TestHTTPNeedsTLSOffLoopback(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(2, 1, 1, 1))
	for _, command := range [][]string{{"console"}, {"serve", "--sim"}} {
		if status, _, why := s.try(append(command, "--http", "0.0.0.0:0")...); status != 2 || !strings.Contains(why, "--tls") {
			t.Errorf("%s: status %d: %s", command, status, why)
		}
	}
	example := httptest.NewUnstartedServer(nil) // for its certificate, which names example.com and 127.0.0.1
	example.StartTLS()
	example.Close()
	key := must(x509.MarshalPKCS8PrivateKey(example.TLS.Certificates[0].PrivateKey))
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: example.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	s.check(os.WriteFile(s.path("pair.pem"), pair, 0o600))
	args := []string{"console", "--data", s.path("data"), "--tls-cert", s.path("pair.pem"), "--tls-key", s.path("pair.pem")}
	r, trusted := newHTTPReader(s, started(t, exec.Command("fabricctl", args...), "/signin/")), x509.NewCertPool()
	trusted.AddCert(example.Certificate())
	r.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}
	r.requireStatus(200, "GET", "/api/v1/status", "Host", "example.com")
	r.requireStatus(403, "GET", "/api/v1/status", "Host", "fabric.example")
}

func TestServerSentEventsResumeAcrossARestart(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(2, 2, 1, 1))
	r := newHTTPReader(s, s.server)
	var got []string
	last := "0"
	readUntil := func(response *http.Response, until string) {
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if id, isID := strings.CutPrefix(lines.Text(), "id: "); isID {
				last = id
			} else if data, isData := strings.CutPrefix(lines.Text(), "data: "); isData {
				got = append(got, data)
			} else if last == until {
				return
			}
		}
	}
	endOfLast := func() string {
		return fmt.Sprint(result[[]history.Incident](s, "incidents", "--all", "--last=1")[0].Last)
	}
	stream := r.send("GET", "/api/v1/events?after=0")
	s.run("sim", "cut", "leaf0:2", "--wait")
	readUntil(stream, endOfLast())
	s.server.Kill()
	s.serve(exec.Command("fabricctl", s.serveArgs("--sim")...))
	s.run("sim", "restore", "leaf0:2", "--wait")
	end := endOfLast()
	readUntil(r.send("GET", "/api/v1/events?after=0&at="+end, "Last-Event-ID", last), "")
	if diff := gocmp.Diff(s.run("events", "--until", end), strings.Join(got, "\n")+"\n"); diff != "" {
		t.Error(diff)
	}
}

func TestABadTokenFileStopsNoManagerAndLetsNobodyIn(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(2, 1, 1, 1))
	s.check(s.server.Stop())
	s.check(os.WriteFile(s.path("data/keys/reader.token"), []byte("short"), 0o600))
	s.serve(exec.Command("fabricctl", s.serveArgs("--sim")...))
	r := newHTTPReader(s, s.server)
	r.requireStatus(401, "GET", "/api/v1/status")
	r.requireStatus(401, "GET", "/api/v1/status", "Authorization", "Bearer ")
	if !strings.Contains(s.server.Output(), "reader.token has fewer") {
		t.Errorf("the log does not say why:\n%s", s.server.Output())
	}
}

func TestHTTPWithNoManagerKnowsWhereTheLogEnds(t *testing.T) {
	t.Parallel()
	s := simulatedSite(t, shapes.Tree2(2, 2, 1, 1))
	s.check(s.server.Stop())
	r := newHTTPReader(s, started(t, exec.Command("fabricctl", "console", "--data", s.path("data")), "/signin/"))
	require := func(query, want string) {
		t.Helper()
		if got := r.get(query); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s: %s", query, want, got)
		}
	}
	require("job?hosts=host00000&since=now", "The log cannot tell")
	require("job?hosts=host00000&until=now", "the log ends earlier")
	require("events?after=2&at=2", "") // it ends

	s.serve(exec.Command("fabricctl", s.serveArgs("--sim")...)) // and is gone again before the console is next asked
	s.run("port", "disable", "leaf1:2")
	leaf := result[[]history.Switch](s, "switches", "leaf1")[0]
	s.check(s.server.Stop())
	require("faults", "was disabled")
	require("panel?place="+leaf.GUID.String(), `"disabled":true`)

	s.run("archive", s.path("old.log"), "--until", "6")
	s.check(errors.Join(os.Remove(s.path("old.log")), os.RemoveAll(embedded.Dir(s.path("data")).Cache())))
	r = newHTTPReader(s, started(t, exec.Command("fabricctl", "console", "--data", s.path("data")), "/signin/"))
	require("timeline?since=7d", "is to be disabled")
	require("job?hosts=host00000", "the history up to event 6 is unknown")
	r.requireStatus(500, "GET", "/api/v1/events?after=0")
}
