package e2e

import (
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestStandbyKeepsTheSettingsOfASharedLog(t *testing.T) {
	t.Parallel()
	s := newIbsimSite(t, shapes.Tree2(2, 2, 2, 1))
	cluster := must(rig.StartCluster(t.TempDir(), ""))
	defer cluster.Close()
	manager := func(host string, flags ...string) *rig.Process {
		args := []string{"serve", "--umad", "--nats", cluster.URL(), "--data", s.path(host)}
		return s.launch(host, append(args, flags...)...)
	}
	pkeys := func() string { return must(s.ibsim.Run("smpquery", "-D", "pkeys", "0")) }
	s.check(os.WriteFile(s.path("tenants.conf"), []byte("tenant=0x10: ALL_CAS=full;\n"), 0o600))
	first := manager("host00001", "--priority", "2", "--partitions", s.path("tenants.conf"), "--engine", "updn")
	must(first.Await("SUBNET UP"))
	second := manager("host00003", "--priority", "1", "--partitions", "none", "--engine", "lash", "--flaps", "0")
	must(second.Await("standing by"))
	before := pkeys()

	s.check(first.Stop())
	must(second.Await("its own differ\" settings=\"[engine partitions flaps]"))
	must(second.Await("SUBNET UP"))
	if after := pkeys(); after != before || !strings.Contains(after, "0x7fff 0x8010") {
		t.Fatalf("a host had\n%s\nand has\n%s", before, after)
	}

	// The first comes back with its priority, and so what it is given applies. Clearing --listen leaves it its --nats.
	again := s.launch("host00001", "serve", "--umad", "--data", s.path("host00001"), "--listen", "none", "--lmc", "1")
	must(again.Await("SUBNET UP"))
	var configs []events.Config
	for event, err := range sharedLog(t, cluster).History(t.Context(), 0) {
		s.check(err)
		if config, ok := event.Body.(*events.Config); ok {
			configs = append(configs, *config)
		}
	}
	want := configs[0]
	want.LMC = 1
	if len(configs) != 2 || !reflect.DeepEqual(configs[1], want) {
		t.Fatalf("the configurations are %+v", configs)
	}
}

func TestManualSaysWhatBecomesOfEverySettingLeftOut(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(string(must(os.ReadFile("../docs/settings.md"))), "## Settings that are left out")
	section, _, _ = strings.Cut(section, "\n#")
	help := must(exec.Command("fabricctl", "serve", "--help").Output())
	flags := regexp.MustCompile(`(?m)^ {2,6}--([a-z0-9-]+)`).FindAllSubmatch(help, -1)
	if len(flags) == 0 {
		t.Fatalf("there are no flags in\n%s", help)
	}
	for _, flag := range flags {
		if name := string(flag[1]); name != "version" && !strings.Contains(section, "`"+name+"`") {
			t.Errorf("the table lacks %s", name)
		}
	}
}
