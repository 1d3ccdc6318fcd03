package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/hwbridge/ethernet/preload"
)

func TestRoCERunBecomesTheCommand(t *testing.T) {
	folder, socket := mockVerbs(), ownSocket(t)
	serveMockRouter(t, socket)
	home := t.TempDir()
	succeed(t, os.WriteFile(filepath.Join(home, "script"), []byte("echo $1"), 0o755))
	succeed(t, os.Link(filepath.Join(folder, "fabricctl"), filepath.Join(home, "bare"))) // with no library beside it
	const warning = "fabricctl: connections are not steered: "
	for _, c := range []struct{ line, says, ends string }{
		{`exec fabricctl roce run -- sh -c "test \$\$ = $$ && exit 7"`, "", "exit status 7"},
		{`exec fabricctl roce run sh -c 'kill $$'`, "", "signal: terminated"},
		{`trap '' HUP INT; fabricctl roce run -- sh -c 'kill -HUP $$; kill -INT $$; echo on'`, "on", ""},
		{`FABRICCTL_CONFIG=/nowhere fabricctl roce run -- echo --help --json --`, "--help --json --", ""},
		{`fabricctl roce run -- ./script word`, "word", ""},
		{`fabricctl roce run -- no-such-program`, "not found", "exit status 127"},
		{`fabricctl roce run -- /dev/null`, "permission denied", "exit status 126"},
		{`LD_PRELOAD=libm.so.6 fabricctl roce run -- fabricctl roce run -- printenv LD_PRELOAD`,
			folder + "/libfabricctl-roce.so:libm.so.6", ""},
		{`fabricctl roce run --socket absent -- sh -c 'exit 3'`, warning + "`fabricctl roce host`", "exit status 3"},
		{`./bare roce run -- sh -c 'exit 3'`, warning + "there is no libfabricctl-roce.so", "exit status 3"},
		{`CC=no-such-cc ./bare roce library`, "there is no C compiler", "exit status 2"},
		{`built=$(./bare roce library) && ./bare roce run -- grep -m1 -oF "$built" /proc/self/maps`, home + "/.cache/", ""},
	} {
		command := exec.Command("sh", "-c", c.line)
		command.Dir = home
		command.Env = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME=", preload.SocketVariable+"="+socket)
		said, err := command.CombinedOutput()
		lines := min(len(c.says), 1)
		if !strings.Contains(string(said), c.says) || strings.Count(string(said), "\n") != lines ||
			fmt.Sprint(err) != c.ends && (err != nil || c.ends != "") {
			t.Errorf("%s\nends with %v, and says %q", c.line, err, said)
		}
	}
}
