package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
)

// verbs are what an InfiniBand scenario has beside testscript's own commands. See cluster.go for the hosts and
// switches, and host.go for the IP addresses. An HCA has its host's name, and $host0 is the GUID of host0's port.
var verbs = map[string]verb{
	// once: one round of this scenario is enough
	"once": step(0, (*scenario).runOnce),
	// serve HOST ARG...: start `fabricctl serve --umad` on a host, with its data in the folder HOST
	"serve": step(1, (*scenario).serve),
	// opensm HOST ARG...: start OpenSM on a host
	"opensm": step(1, (*scenario).opensm),
	// await HOST TEXT: wait for the next line with this text from a host's manager
	"await": step(2, (*scenario).await),
	// crash HOST: end its manager by SIGKILL
	"crash": step(1, (*scenario).crash),
	// cut PLACE | restore PLACE: pull out the cables at NODE or NODE:PORT, or put them back
	"cut":     step(1, func(s *scenario, args []string) error { return s.setCut(args[0], true) }),
	"restore": step(1, func(s *scenario, args []string) error { return s.setCut(args[0], false) }),
	// child PKEY HOST...: give hosts the IPoIB interface of a partition
	"child": step(2, (*scenario).child),
	// carrier INTERFACE HOST...: wait until hosts have joined the interface's broadcast group
	"carrier": step(2, (*scenario).carrier),
	// forge HOST PKEY: have a host rewrite its own PKey table's entry for that partition
	"forge": step(2, (*scenario).forge),
	// [!] on HOST PROGRAM ARG...: run a program among a host's interfaces
	"on": step(2, (*scenario).on),
	// watch HOST OTHER: have a host ping another all the time, by unicast and by broadcast
	"watch": step(2, (*scenario).watch),
	// lost UNICAST BROADCAST: end the pings, and require that each kind was lost for no longer than so
	"lost": step(2, (*scenario).lost),
	// undisturbed: require that neither of those hosts has been sent ClientReregister since watch
	"undisturbed": step(0, (*scenario).undisturbed),
}

// A scenario is what one round on the InfiniBand cluster has started.
type scenario struct {
	script
	cluster  cluster
	managers []manager
	watched  *watch
}

type manager struct {
	*rig.Process
	host string
}

func (s *scenario) begin(env *testscript.Env) error {
	err := s.cluster.powerOn()
	for _, h := range s.cluster.hosts {
		env.Setenv(h.name, h.guid.String())
	}
	return err
}

func (s *scenario) end(log io.Writer) {
	fmt.Fprintf(log, "--- the wire\n%s\n", &s.cluster.trace)
	for _, m := range s.managers {
		m.Kill()
		fmt.Fprintf(log, "--- the manager on %s\n%s", m.host, m.Output())
	}
	s.cluster.powerOff()
}

func (s *scenario) serve(args []string) error {
	own := []string{"serve", "--umad", "--port", args[0], "--data", args[0], "--listen", "127.0.0.1:0"}
	return s.startManager(args[0], exec.Command("fabricctl", slices.Concat(own, args[1:])...))
}

func (s *scenario) opensm(args []string) error {
	const flushLog = "-d2"
	own := []string{"--guid", s.Getenv(args[0]), "--log_file", "stdout", flushLog}
	command := exec.Command("opensm", slices.Concat(own, args[1:])...)
	command.Env = append(os.Environ(), "OSM_CACHE_DIR=.", "OSM_TMP_DIR=.")
	return s.startManager(args[0], command)
}

func (s *scenario) startManager(host string, command *exec.Cmd) error {
	command.Dir = s.MkAbs(".")
	process, err := rig.Start(command)
	if err == nil {
		s.managers = append(s.managers, manager{process, host})
	}
	return err
}

// managerOn returns the one that was last started on a host.
func (s *scenario) managerOn(host string) manager {
	for _, m := range slices.Backward(s.managers) {
		if m.host == host {
			return m
		}
	}
	s.Fatalf("%s has no manager", host)
	return manager{}
}

func (s *scenario) host(name string) *host {
	h, err := s.cluster.host(name)
	s.Check(err)
	return h
}

func (s *scenario) pkey(word string) events.PKey {
	key, err := strconv.ParseUint(word, 0, 16)
	s.Check(err)
	return events.PKey(key)
}

func (s *scenario) duration(word string) time.Duration {
	d, err := time.ParseDuration(word)
	s.Check(err)
	return d
}

func (s *scenario) await(args []string) error {
	_, err := s.managerOn(args[0]).Await(args[1])
	return err
}

func (s *scenario) crash(args []string) error {
	s.managerOn(args[0]).Kill()
	return nil
}

func (s *scenario) setCut(place string, cut bool) error {
	cables, err := s.cluster.fabric.Cables(place)
	s.cluster.fabric.SetCut(cables, cut)
	s.cluster.update()
	return err
}

func (s *scenario) child(args []string) (err error) {
	for _, name := range args[1:] {
		err = errors.Join(err, s.host(name).addInterface(s.pkey(args[0])))
	}
	return err
}

func (s *scenario) carrier(args []string) error {
	return eventually(func() (err error) {
		for _, name := range args[1:] {
			err = errors.Join(err, s.host(name).hasCarrier(args[0]))
		}
		return err
	})
}

func (s *scenario) forge(args []string) error {
	h, key := s.host(args[0]), s.pkey(args[1])
	table, _ := h.port.PKeyTable()
	index := slices.IndexFunc(table, func(held events.PKey) bool { return held.Number() == key.Number() })
	if index < 0 {
		return fmt.Errorf("%s is not in partition %v", h.name, key.Number())
	}
	h.port.SetPKey(index, key)
	h.update()
	return nil
}

func (s *scenario) on(args []string) error {
	words := s.host(args[0]).command(args[1:]...)
	err := s.Exec(words[0], words[1:]...)
	if !s.negated {
		return err
	}
	s.negated = false
	if err == nil {
		return fmt.Errorf("%s succeeded", strings.Join(args[1:], " "))
	}
	return nil
}

func (s *scenario) watch(args []string) (err error) {
	s.watched, err = startWatch(s.host(args[0]), s.host(args[1]))
	s.Defer(s.watched.stop)
	return err
}

func (s *scenario) lost(args []string) error {
	if s.watched == nil {
		return errors.New("no pings are being watched")
	}
	unicast, broadcast, err := s.watched.finish()
	if err != nil {
		return err
	}
	figure := fmt.Sprintf("lost unicast %v, broadcast %v; ClientReregister %d times",
		unicast, broadcast, s.watched.reregistrations())
	s.figures = append(s.figures, figure)
	if unicast.lasted > s.duration(args[0]) || broadcast.lasted > s.duration(args[1]) {
		return errors.New(figure)
	}
	return nil
}

func (s *scenario) undisturbed([]string) error {
	switch {
	case s.watched == nil:
		return errors.New("no hosts are being watched")
	case s.watched.reregistrations() > 0:
		return errors.New("the watched hosts were sent ClientReregister")
	}
	return nil
}
