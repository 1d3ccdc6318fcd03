package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

// roceVerbs are what a scenario named roce-* has beside testscript's own commands. See ethernet.go for the devices.
// The server and all bridges are running when it begins.
var roceVerbs = map[string]verb{
	// once: one round of this scenario is enough
	"once": step(0, (*roceScenario).runOnce),
	// program QPS 'SERVER' 'CLIENT': say what jobs run from now on, and how many queue pairs each end opens
	"program": step(3, (*roceScenario).setProgram),
	// open JOB COPIES: start copies of the program under `roce run`, and wait until each queue pair has sent
	"open": step(2, func(s *roceScenario, args []string) error { return s.open(args[0], s.number(args[1]), true) }),
	// finish JOB: let it end, and require that all its processes succeed
	"finish": step(1, func(s *roceScenario, args []string) error { return s.finish(args[0]) }),
	// cancel JOB: end its processes by SIGKILL
	"cancel": step(1, func(s *roceScenario, args []string) error { return s.cancel(args[0]) }),
	// even JOB: require that no uplink which it uses has two connections more than another, at either leaf
	"even": step(1, func(s *roceScenario, args []string) error { return s.even(args[0]) }),
	// ports JOB PORT: require that all its packets have this UDP source port
	"ports": step(2, (*roceScenario).ports),
	// listed JOB...: wait until `roce flows` has these jobs' connections as they are captured, and no other flow
	"listed": step(0, (*roceScenario).listed),
	// trial steered|unsteered COPIES: run a job -runs times. Steered, it must be even, listed, and gone when finished
	"trial": step(2, (*roceScenario).trial),
	// crash DAEMON | hang DAEMON | resume DAEMON: send SIGKILL, SIGSTOP or SIGCONT to the server or a device's bridge
	"crash":  step(1, func(s *roceScenario, args []string) error { return s.signal(args[0], syscall.SIGKILL) }),
	"hang":   step(1, func(s *roceScenario, args []string) error { return s.signal(args[0], syscall.SIGSTOP) }),
	"resume": step(1, func(s *roceScenario, args []string) error { return s.signal(args[0], syscall.SIGCONT) }),
	// start DAEMON...: start again what has crashed
	"start": step(1, func(s *roceScenario, args []string) error { return s.daemons.start(args...) }),
	// cut N | restore N: take down leaf0's cable to spineN or bring it back, and wait until `status` shows that
	"cut":     step(1, func(s *roceScenario, args []string) error { return s.setCut(s.number(args[0]), true) }),
	"restore": step(1, func(s *roceScenario, args []string) error { return s.setCut(s.number(args[0]), false) }),
}

// A roceScenario is what one round on the Ethernet fabric has started.
type roceScenario struct {
	script
	ethernet ethernet
	capture  capture
	daemons  daemons
	program  program
	jobs     map[string]*job // those that are open
}

// lastPort is where the last copy of a program met. None is used twice, since TCP keeps a closed port for a while.
var lastPort = 20000

func (s *roceScenario) begin(env *testscript.Env) error {
	s.jobs = map[string]*job{}
	if err := s.ethernet.powerOn(); err != nil {
		return err
	}
	s.daemons = newDaemons(filepath.Join(env.WorkDir, "data"), &s.ethernet)
	env.Setenv("FABRICCTL_DATA", s.daemons.folder)
	if err := errors.Join(s.capture.start(s.ethernet.leaves[:]), s.daemons.startAll()); err != nil {
		return err
	}
	return eventually(s.converged)
}

func (s *roceScenario) end(log io.Writer) {
	for name, j := range s.jobs {
		j.kill()
		for _, process := range j.launchers {
			fmt.Fprintf(log, "--- a launcher of job %s\n%s", name, process.Output())
		}
	}
	s.daemons.end(log)
	s.capture.stop()
	if err := s.ethernet.powerOff(); err != nil {
		fmt.Fprintln(log, err)
	}
}

// converged returns nil once the server knows every cable as it is.
func (s *roceScenario) converged() error {
	var status struct {
		Ethernet struct {
			Converged bool
			Cables    int
			Down      []any
		}
	}
	if err := s.daemons.query(&status, "status"); err != nil {
		return err
	}
	got, down := status.Ethernet, spines-len(s.ethernet.liveSpines())
	if !got.Converged || got.Cables != len(s.ethernet.leaves)*spines || len(got.Down) != down {
		return fmt.Errorf("with %d cables down, the status is %+v", down, got)
	}
	return nil
}

func (s *roceScenario) number(word string) int {
	n, err := strconv.Atoi(word)
	s.Check(err)
	return n
}

func (s *roceScenario) job(name string) *job {
	if s.jobs[name] == nil {
		s.Fatalf("no job %s is open", name)
	}
	return s.jobs[name]
}

func (s *roceScenario) setProgram(args []string) error {
	s.program = program{queuePairs: s.number(args[0]), server: args[1], client: args[2]}
	return nil
}

func (s *roceScenario) open(name string, copies int, steered bool) error {
	var ports []string
	for range copies {
		lastPort++
		ports = append(ports, fmt.Sprint(lastPort))
	}
	j, others := &job{name: name, steered: steered}, maps.Clone(s.capture.seen)
	s.jobs[name] = j
	if err := j.start(s.program, ports); err != nil {
		return err
	}
	return eventually(func() error {
		s.Check(s.capture.read())
		j.connections = slices.DeleteFunc(slices.Collect(maps.Keys(s.capture.seen)), func(c connection) bool {
			_, old := others[c]
			return old
		})
		if want := 2 * copies * s.program.queuePairs; len(j.connections) != want {
			return fmt.Errorf("%d queue pairs have sent on an uplink, and not %d", len(j.connections), want)
		}
		return nil
	})
}

func (s *roceScenario) finish(name string) error {
	if err := s.job(name).finish(); err != nil {
		return err
	}
	return s.cancel(name)
}

func (s *roceScenario) cancel(name string) error {
	s.job(name).kill()
	delete(s.jobs, name)
	return s.capture.read()
}

func (s *roceScenario) signal(name string, signal syscall.Signal) error {
	process := s.daemons.named(name)
	switch {
	case process == nil:
		return fmt.Errorf("there is no daemon %q", name)
	case signal == syscall.SIGKILL:
		process.Kill() // and wait, so that it can be started again at once
		return nil
	}
	return process.Signal(signal)
}

func (s *roceScenario) setCut(spine int, cut bool) error {
	if err := errors.Join(s.ethernet.setCut(spine, cut), s.capture.forgetUplinks()); err != nil {
		return err
	}
	return eventually(s.converged)
}
