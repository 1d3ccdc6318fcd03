// Kernel runs the scenarios beside it against Linux's own RDMA stack. It runs only inside the guest that run.sh boots.
// For InfiniBand, the module simhca gives Linux its HCAs and the built-in fabric is their wire. Scenarios named roce-*
// have soft RoCE and Linux routers instead.
//
// To add a scenario, put a testscript file in scenarios/. verbs.go or roce.go lists what it can say, and run.sh the
// programs and kernel modules that the guest has.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

var (
	rounds  = flag.Int("rounds", 10, "run each scenario so many times, each from power-on")
	runs    = flag.Int("runs", 20, "run the job of each RoCE trial so many times")
	only    = flag.String("run", "", "run only the scenarios whose names match this regular expression")
	verbose = flag.Bool("v", false, "show the steps and the logs of rounds that pass, too")
)

// longestRound ends a program that hangs.
const longestRound = 2 * time.Minute

func main() {
	flag.Parse()
	rig.Timeout = 20 * time.Second
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	files, _ := filepath.Glob("/scenarios/*.txtar") // the pattern is valid
	var summary []string
	failed := false
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".txtar")
		if wanted.MatchString(name) {
			passed, ran := runRounds(name, file)
			summary = append(summary, fmt.Sprintf("%-16s passed %d of %d", name, passed, ran))
			failed = failed || passed < ran
		}
	}
	if len(summary) == 0 {
		log.Fatalf("no scenario matches %q", *only)
	}
	fmt.Printf("\n%s\n", strings.Join(summary, "\n"))
	if failed {
		os.Exit(1)
	}
}

func runRounds(name, file string) (passed, ran int) {
	for number := 1; number <= *rounds; number++ {
		began, r, commands := time.Now(), &round{testbed: &scenario{}}, verbs
		if strings.HasPrefix(name, "roce-") {
			r.testbed, commands = &roceScenario{}, roceVerbs
		}
		testscript.RunT(r, testscript.Params{
			Files: []string{file}, Cmds: commands, Setup: r.setUp, Deadline: began.Add(longestRound),
		})
		verdict := "ok"
		if r.failed {
			verdict = "FAIL"
		} else {
			passed++
		}
		ran++
		if r.failed || *verbose {
			fmt.Print(r.log.String())
		}
		fmt.Printf("%-4s %s, round %d, %.1f s\n", verdict, name, number, time.Since(began).Seconds())
		for _, figure := range r.testbed.progress().figures {
			fmt.Println("      ", figure)
		}
		if r.testbed.progress().once {
			break
		}
	}
	return passed, ran
}

// A round is one run of a scenario. To testscript it stands in for a testing.T.
type round struct {
	testbed testbed
	log     strings.Builder
	failed  bool
}

func (r *round) setUp(env *testscript.Env) error {
	env.Values[testbedKey{}] = r.testbed
	env.Defer(func() { r.testbed.end(&r.log) })
	return r.testbed.begin(env)
}

func (r *round) Run(_ string, body func(testscript.T)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		body(r)
	}()
	<-done
}

func (r *round) FailNow() {
	r.failed = true
	runtime.Goexit()
}

func (r *round) Fatal(args ...any) {
	r.Log(args...)
	r.FailNow()
}

func (r *round) Skip(args ...any) { r.Fatal("a scenario may not skip:", args) }
func (r *round) Log(args ...any)  { fmt.Fprintln(&r.log, args...) }
func (r *round) Parallel()        {}
func (r *round) Verbose() bool    { return *verbose }
