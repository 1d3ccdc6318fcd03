package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

// daemons are fabricctl's server, and a bridge for each router and host of the ethernet, under the device's name.
type daemons struct {
	folder  string
	words   map[string][]string
	started []daemon
}

type daemon struct {
	*rig.Process
	name string
}

func bridgeSocket(host int) string { return fmt.Sprintf("/tmp/gpu%d/socket", host) }

func newDaemons(folder string, e *ethernet) daemons {
	words := map[string][]string{"server": {"serve", "--roce", "--listen", "127.0.0.1:14222"}}
	for kind, routers := range map[string][]namespace{"leaf": e.leaves[:], "spine": e.spines[:]} {
		for number, router := range routers {
			name := fmt.Sprint(kind, number)
			words[name] = []string{"roce", "switch", "--name", name, "--netns", router.path()}
		}
	}
	for host := range e.leaves {
		name, address := fmt.Sprint("gpu", host), hostAddress(host).String()
		words[name] = []string{"roce", "host", "--name", name, "--address", address, "--socket", bridgeSocket(host)}
	}
	return daemons{folder: folder, words: words}
}

func (d *daemons) command(words ...string) *exec.Cmd {
	command := exec.Command("fabricctl", words...)
	command.Env = append(os.Environ(), "FABRICCTL_DATA="+d.folder)
	return command
}

func (d *daemons) startAll() error {
	bridges := maps.Clone(d.words)
	delete(bridges, "server")
	return d.start(append([]string{"server"}, slices.Sorted(maps.Keys(bridges))...)...)
}

// start runs daemons one by one, since the guest is slow.
func (d *daemons) start(names ...string) error {
	for _, name := range names {
		if d.words[name] == nil {
			return fmt.Errorf("there is no daemon %q", name)
		}
		process, err := rig.Start(d.command(d.words[name]...))
		if err != nil {
			return err
		}
		d.started = append(d.started, daemon{process, name})
		ready := "watching"
		if name == "server" {
			ready = "started"
		}
		if _, err := process.Await("msg=" + ready); err != nil {
			return err
		}
	}
	return nil
}

// named returns the process that was last started under a name, or nil.
func (d *daemons) named(name string) (last *rig.Process) {
	for _, daemon := range d.started {
		if daemon.name == name {
			last = daemon.Process
		}
	}
	return last
}

// query runs a command, and decodes its JSON.
func (d *daemons) query(answer any, words ...string) error {
	text, err := d.command(append(words, "--json")...).CombinedOutput()
	if json.Unmarshal(text, answer) != nil {
		return fmt.Errorf("%v: %v\n%s", words, err, text)
	}
	return nil
}

func (d *daemons) end(log io.Writer) {
	for _, daemon := range slices.Backward(d.started) {
		daemon.Kill()
		fmt.Fprintf(log, "--- %s\n%s", daemon.name, daemon.Output())
	}
}
