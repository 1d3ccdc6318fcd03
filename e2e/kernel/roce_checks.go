package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// loads counts the connections of all open jobs on each of a leaf's uplinks.
func (s *roceScenario) loads(leaf int) [spines]int {
	var open []connection
	for _, j := range s.jobs {
		open = append(open, j.connections...)
	}
	return s.capture.loads(leaf, open)
}

func (s *roceScenario) even(name string) error {
	for leaf := range s.ethernet.leaves {
		all, own := s.loads(leaf), s.capture.loads(leaf, s.job(name).connections)
		for crowded := range spines {
			for _, other := range s.ethernet.liveSpines() {
				if own[crowded] > 0 && all[crowded] > all[other]+1 {
					s.logFlows()
					return fmt.Errorf("leaf%d's uplinks carry %v, of which job %s has %v", leaf, all, name, own)
				}
			}
		}
	}
	return nil
}

// logFlows tells a bad plan from one that was not made in time.
func (s *roceScenario) logFlows() {
	text, _ := s.daemons.command("roce", "flows").CombinedOutput() // a failure is in the text
	s.Logf("%s", text)
}

func (s *roceScenario) ports(args []string) error {
	for _, connection := range s.job(args[0]).connections {
		if port := s.capture.seen[connection].port; int(port) != s.number(args[1]) {
			return fmt.Errorf("gpu%d sends from port %d", connection.leaf, port)
		}
	}
	return nil
}

func (s *roceScenario) listed(names []string) error {
	return eventually(func() error {
		shown, err := s.shownFlows()
		if err != nil {
			return err
		}
		s.Check(s.capture.read())
		if captured := s.capturedFlows(names); shown != captured {
			return fmt.Errorf("roce flows has\n%s\nand the capture has\n%s", shown, captured)
		}
		return nil
	})
}

const flowLine = "job %s from %s, port %d, by %s"

func (s *roceScenario) shownFlows() (string, error) {
	var flows []struct {
		Job      string
		FromHost string `json:"from_host"`
		InUse    struct {
			Port int
			Path string
		} `json:"in_use"`
	}
	err := s.daemons.query(&flows, "roce", "flows")
	var lines []string
	for _, f := range flows {
		uplink, _, _ := strings.Cut(f.InUse.Path, " ")
		lines = append(lines, fmt.Sprintf(flowLine, f.Job, f.FromHost, f.InUse.Port, uplink))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n"), err
}

func (s *roceScenario) capturedFlows(names []string) string {
	var lines []string
	for _, name := range names {
		for _, c := range s.job(name).connections {
			seen := s.capture.seen[c]
			host, uplink := fmt.Sprint("gpu", c.leaf), fmt.Sprintf("leaf%d:%s", c.leaf, seen.uplink)
			lines = append(lines, fmt.Sprintf(flowLine, name, host, seen.port, uplink))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// A tally counts the runs of a trial.
type tally struct {
	even    int // runs in which every connection had an uplink of its own, at both leaves
	busiest int // the sum, over runs and leaves, of the connections on the busiest uplink
}

func (s *roceScenario) trial(args []string) error {
	steered, copies := args[0] == "steered", s.number(args[1])
	var t tally
	for run := range *runs {
		if err := s.runTrial(&t, fmt.Sprint(1000+run), copies, steered); err != nil {
			return fmt.Errorf("run %d: %w", 1+run, err)
		}
	}
	figure := fmt.Sprintf("%d x %s, %s: an uplink each in %d runs of %d, and %.2f on the busiest on average",
		copies, s.program.client, args[0], t.even, *runs, float64(t.busiest)/float64(*runs*len(s.ethernet.leaves)))
	s.figures = append(s.figures, figure)
	if steered && t.even < *runs {
		return errors.New(figure)
	}
	return s.listed(nil)
}

func (s *roceScenario) runTrial(t *tally, name string, copies int, steered bool) error {
	if err := s.open(name, copies, steered); err != nil {
		return err
	}
	there, back := s.loads(0), s.loads(1)
	s.Logf("job %s: uplinks carry %v there, and %v back", name, there, back)
	t.busiest += slices.Max(there[:]) + slices.Max(back[:])
	if slices.Max(there[:]) == 1 && slices.Max(back[:]) == 1 {
		t.even++
	} else if steered {
		s.logFlows()
	}
	if steered {
		if err := s.listed([]string{name}); err != nil {
			return err
		}
	}
	return s.finish(name)
}
