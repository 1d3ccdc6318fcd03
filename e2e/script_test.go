package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// verbs are what a script has beside testscript's own commands.
var verbs = map[string]func(*testscript.TestScript, bool, []string){
	// shape FILE NAME SIZE...: write a topology: tree2, tree3, torus, random, crosslink, lopsided or service
	"shape": step((*script).shape),
	// serve ARG...: start `fabricctl serve` (in ibsim, with --umad) and wait for SUBNET UP
	"serve": step((*script).serve),
	// launch ARG...: the same, but do not wait
	"launch": step((*script).launch),
	// await TEXT: wait for the server's next line with this text
	"await": step((*script).await),
	// halt | crash: end the server cleanly, or by SIGKILL; all that it said becomes stderr
	"halt":  step((*script).halt),
	"crash": step((*script).crash),
	// swap: put the server aside, and turn to the one that was put aside before
	"swap": step((*script).swap),
	// status N ARG...: run fabricctl, and require this exit status
	"status": step((*script).status),
	// guide PAGE [SECTION]: run the commands in a page's console blocks, and require the output that it shows
	"guide": step((*script).guide),
	// replace FILE OLD NEW...: edit a file
	"replace": step(replaceInFile),
	// ibsim FILE: start ibsim
	"ibsim": step((*script).ibsim),
	// console VERB PLACE: type a command such as Unlink or ReLink into it
	"console": step((*script).console),
	// type WORD...: type a line into it as it is
	"type": step((*script).typeLine),
	// stock ARG...: run a stock tool in it
	"stock": step((*script).stock),
	// join HOST MGID: have a host in it join a group
	"join": step((*script).join),
	// opensm NODE ARG...: start OpenSM on that node, in the place of a server, with its files in opensm/
	"opensm": step((*script).opensm),
	// readback NAME: write NAME.topo and NAME.lfts with the stock tools
	"readback": step((*script).readback),
}

// TestScripts runs the scripts in testdata.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("FABRICCTL_DATA", env.WorkDir+"/data")
			env.Setenv("FABRICCTL_CONFIG", os.DevNull)
			env.Setenv("FABRICCTL_ROCE_SOCKET", env.WorkDir+"/socket")
			env.Setenv("GORACE", os.Getenv("GORACE"))
			env.Values[scriptKey{}] = &script{}
			return nil
		},
		Cmds: verbs,
	})
}

type scriptKey struct{}

// A script is what one script has started.
type script struct {
	*testscript.TestScript
	server    *rig.Process
	aside     *rig.Process
	simulator *rig.Simulator
}

func step(do func(*script, []string) error) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		s := ts.Value(scriptKey{}).(*script)
		s.TestScript = ts
		ts.Check(do(s, args))
	}
}

func (s *script) shape(args []string) error {
	var n []int
	for _, word := range args[2:] {
		size, err := strconv.Atoi(word)
		if err != nil {
			return err
		}
		n = append(n, size)
	}
	build := map[string]func() *fabric.Topology{
		"tree2":     func() *fabric.Topology { return shapes.Tree2(n[0], n[1], n[2], 1) },
		"tree3":     func() *fabric.Topology { return shapes.Tree3(n[0], n[1]) },
		"torus":     func() *fabric.Topology { return shapes.Torus(n, 1) },
		"random":    func() *fabric.Topology { return shapes.Shuffle(shapes.Random(n[0], n[1], n[2], 1), 1) },
		"crosslink": shapes.Crosslink, "lopsided": shapes.Lopsided, "service": shapes.Service,
	}
	return rig.WriteTopology(s.MkAbs(args[0]), build[args[1]]())
}

func (s *script) launch(args []string) (err error) {
	args = slices.Concat([]string{"fabricctl", "serve", "--listen", "127.0.0.1:0"}, args)
	command := exec.Command(args[0], args[1:]...)
	if slices.Contains(args, "--umad") {
		command = s.simulator.Command(args...)
	}
	command.Dir = s.MkAbs(".")
	for _, name := range []string{"FABRICCTL_DATA", "SIM_HOST"} {
		if value := s.Getenv(name); value != "" {
			command.Env = append(command.Environ(), name+"="+value)
		}
	}
	s.server, err = rig.Start(command)
	if err == nil {
		s.Defer(s.server.Kill)
	}
	return err
}

func (s *script) opensm(args []string) (err error) {
	s.server, err = s.simulator.OpenSM(args[0], args[1:]...)
	if err == nil {
		s.Defer(s.server.Kill)
	}
	return err
}

func (s *script) serve(args []string) error {
	if err := s.launch(args); err != nil {
		return err
	}
	return s.await([]string{"SUBNET UP"})
}

func (s *script) await(args []string) error {
	_, err := s.server.Await(args[0])
	return err
}

func (s *script) halt([]string) error {
	err := s.server.Stop()
	fmt.Fprint(s.Stderr(), s.server.Output())
	return err
}

func (s *script) crash([]string) error {
	s.server.Kill()
	fmt.Fprint(s.Stderr(), s.server.Output())
	return nil
}

func (s *script) swap([]string) error {
	s.server, s.aside = s.aside, s.server
	return nil
}

func (s *script) status(args []string) error {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](s.Exec("fabricctl", args[1:]...)); ok {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		return fmt.Errorf("the exit status is %d", got)
	}
	return nil
}

func (s *script) ibsim(args []string) error {
	topology, err := formats.LoadTopology(s.MkAbs(args[0]))
	if err != nil {
		return err
	}
	s.simulator, err = rig.Simulate(s.MkAbs("."), topology)
	if err == nil {
		s.Defer(s.simulator.Kill)
	}
	return err
}

func (s *script) console(args []string) error {
	line, err := s.simulator.Line(args[0], args[1])
	if err != nil {
		return err
	}
	return s.simulator.Type(strings.Join(append([]string{line}, args[2:]...), " "))
}

func (s *script) typeLine(words []string) error { return s.simulator.Type(strings.Join(words, " ")) }

func (s *script) stock(args []string) error {
	text, err := s.simulator.Run(args...)
	fmt.Fprintln(s.Stdout(), text)
	return err
}

func (s *script) join(args []string) error { return s.simulator.Join(args[0], args[1]) }

func (s *script) readback(args []string) error {
	for extension, tool := range map[string][]string{".topo": {"ibnetdiscover"}, ".lfts": {"dump_fts", "-n"}} {
		text, err := s.simulator.Run(tool...)
		if err != nil {
			return err
		}
		if err := os.WriteFile(s.MkAbs(args[0]+extension), []byte(text+"\n"), 0o600); err != nil {
			return err
		}
	}
	return nil
}
