package main

import (
	"io"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

// A testbed is the devices and processes of one round: a scenario or a roceScenario.
type testbed interface {
	begin(*testscript.Env) error
	end(log io.Writer)
	progress() *script
}

type testbedKey struct{}

// A script is what both kinds of scenario keep of their steps.
type script struct {
	*testscript.TestScript
	negated bool
	figures []string // are shown also when the round passes
	once    bool
}

func (s *script) progress() *script { return s }

func (s *script) runOnce([]string) error {
	s.once = true
	return nil
}

type verb = func(ts *testscript.TestScript, negated bool, args []string)

func step[T testbed](leastArgs int, do func(T, []string) error) verb {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) < leastArgs {
			ts.Fatalf("too few arguments")
		}
		bed := ts.Value(testbedKey{}).(T)
		s := bed.progress()
		s.TestScript, s.negated = ts, negated
		ts.Check(do(bed, args))
		if s.negated {
			ts.Fatalf("this command cannot be negated")
		}
	}
}

// eventually tries until it succeeds, or for so long as rig waits for a manager.
func eventually(try func() error) error {
	for deadline := time.Now().Add(rig.Timeout); ; time.Sleep(50 * time.Millisecond) {
		err := try()
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
