package simulation

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricctl/fabricctl/events"
)

// TestStories runs each file in testdata as a testscript. Each list of commands says what its own do.
func TestStories(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.story")
	if len(files) == 0 {
		t.Fatal("there are no stories")
	}
	params := testscript.Params{Files: files, Cmds: map[string]func(*testscript.TestScript, bool, []string){}}
	params.Setup = func(env *testscript.Env) error {
		env.Values[storyKey{}] = newStory(nil, env.WorkDir)
		return nil
	}
	for name := range allCommands() {
		params.Cmds[name] = func(script *testscript.TestScript, negated bool, args []string) {
			if negated {
				script.Fatalf("%s cannot be negated", name)
			}
			s := script.Value(storyKey{}).(*story)
			s.t = script
			s.do(name, args)
		}
	}
	testscript.Run(t, params)
}

type storyKey struct{}

// A story is a world, and what its commands remember.
type story struct {
	t        failer
	dir      string // for files that commands write
	commands commands
	w        *world         // nil until the command fabric
	before   map[string]int // the counters as the last run began
	lids     map[string]events.LID
}

type command func(s *story, args []string)

type commands map[string]command

func allCommands() commands {
	all := commands{}
	for _, some := range []commands{
		basicCommands, addressCommands, electionCommands, healthCommands, multicastCommands, partitionCommands,
		preflightCommands, trafficCommands, saCommands, conditionCommands, timingCommands,
		faultCommands, tenantCommands, maintenanceCommands,
	} {
		maps.Copy(all, some)
	}
	return all
}

func newStory(t failer, dir string) *story {
	return &story{t: t, dir: dir, commands: allCommands(), lids: map[string]events.LID{}}
}

func (s *story) do(name string, args []string) {
	if s.commands[name] == nil {
		s.t.Fatalf("there is no command %q", name)
	}
	s.commands[name](s, args)
}

func (s *story) must(err error) {
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

func (s *story) requireSame(have, want string) {
	if have != want {
		s.t.Fatalf("want %s, have %s", want, have)
	}
}

func (s *story) counters() map[string]int {
	writes := s.w.devices.Writes()
	return map[string]int{
		"ups": s.w.ups, "events": len(s.w.log), "smps": s.w.wire.sent,
		"sets": writes.Sets, "blocks": writes.Blocks, "repressed": s.w.wire.repressed,
	}
}
