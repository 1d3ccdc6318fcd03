package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

func TestDaemonsOutliveSIGHUP(t *testing.T) {
	t.Parallel()
	data := "--data=" + t.TempDir()
	ibsim := must(rig.Simulate(t.TempDir(), shapes.Tree2(2, 1, 2, 1)))
	defer ibsim.Kill()
	server := started(t, exec.Command("fabricctl", "serve", "--no-bridge", "--listen", "127.0.0.1:0", data), "started")
	host := exec.Command("fabricctl", "roce", "host", t.TempDir()+"/ports", "--name=h", "--address=10.0.0.1", data)
	daemons := []*rig.Process{
		started(t, ibsim.Command("fabricctl", "bridge", data), "SUBNET UP"), started(t, host, "watching"), server,
	}
	for _, daemon := range daemons {
		said := "SIGHUP is ignored"
		if daemon == server {
			said = "msg=reloaded"
		}
		for range 2 {
			daemon.Signal(syscall.SIGHUP)
			if _, err := daemon.Await(said); err != nil {
				t.Fatal(err)
			}
		}
	}
	exits(t, 0, "sweep", data)
	for _, daemon := range daemons {
		if err := daemon.Stop(); err != nil {
			t.Error(err)
		}
	}
}

func TestAServerOutlivesTheReaderOfItsOutput(t *testing.T) {
	t.Parallel()
	data := "--data=" + t.TempDir()
	server := exec.CommandContext(t.Context(), "fabricctl", "serve", "--sim", "--listen", "127.0.0.1:0", data)
	output := must(server.StderrPipe())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(output); lines.Scan() && !strings.Contains(lines.Text(), "SUBNET UP"); {
	}
	output.Close()
	exits(t, 0, "sim", "cut", "spine0", "--wait", data)
	exits(t, 0, "sim", "restore", "spine0", "--wait", data)
	server.Process.Signal(syscall.SIGTERM)
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
}

func TestReadersLeaveNoCopyOfTheLog(t *testing.T) {
	t.Parallel()
	data := servedLog(t, (*rig.Process).Kill) // it is more than a pipe takes
	endings := map[string]syscall.Signal{"closed pipe": 0, "hangup": syscall.SIGHUP, "kill": syscall.SIGKILL}
	for name, signal := range endings {
		temporary := t.TempDir()
		// With --node, it borrows the cache.
		reader := exec.Command("fabricctl", "events", "--data", data, "--node", "spine0")
		reader.Env, reader.SysProcAttr = append(os.Environ(), "TMPDIR="+temporary), &syscall.SysProcAttr{Setpgid: true}
		output, full := pipeOfOnePage(t)
		var complaints strings.Builder
		reader.Stdout, reader.Stderr = full, &complaints
		if err := reader.Start(); err != nil {
			t.Fatal(err)
		}
		full.Close()
		must(output.Read(make([]byte, 1)))
		if len(must(os.ReadDir(temporary))) == 0 {
			t.Fatalf("%s: the reader has no copy to leave", name)
		}
		syscall.Kill(-reader.Process.Pid, signal)
		output.Close()
		reader.Wait()
		if signal == 0 && strings.Contains(complaints.String(), "pipe") {
			t.Errorf("a closed pipe is no error, but it says %s", &complaints)
		}
		if signal == syscall.SIGKILL {
			wait := `while [ -n "$(ls -A "$0")" ]; do sleep 0.1; done`
			exec.Command("timeout", "30", "sh", "-c", wait, temporary).Run()
		}
		if left := must(os.ReadDir(temporary)); len(left) > 0 {
			t.Errorf("%s: %v is left", name, left)
		}
	}
}

func pipeOfOnePage(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	must(unix.FcntlInt(writer.Fd(), unix.F_SETPIPE_SZ, os.Getpagesize()))
	return reader, writer
}
