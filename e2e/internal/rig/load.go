package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/umad"
)

const (
	loadArgument = "load-as-simulated-host"
	loadWindow   = 64 // requests in flight; with some hundreds, ibsim and its client wait for each other for ever
)

// Load is how the SA bore a stream of requests.
type Load struct {
	Took, Slowest time.Duration
	Refused       int
	CPUTime       time.Duration // of the host
}

// Load sends requests from a host to the SA, as fast as that answers, and calls begin as the first goes out.
func (s *Simulator) Load(host string, requests []mad.MAD, begin func() error) (load Load, _ error) {
	self, err := os.Executable()
	if err != nil {
		return load, err
	}
	command := s.Command(self, loadArgument)
	command.Env, command.Stdin = append(command.Env, "SIM_HOST="+host), concatenate(requests)
	process, err := Start(command)
	if err != nil {
		return load, err
	}
	defer process.Kill()
	if _, err := process.Await("sending"); err != nil {
		return load, err
	}
	if err := begin(); err != nil {
		return load, err
	}
	<-process.ended
	lines, err := process.Await("Slowest")
	if err != nil {
		return load, err
	}
	err = json.Unmarshal([]byte(lines[len(lines)-1]), &load)
	load.CPUTime = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return load, err
}

func loadAll(port *umad.Port, manager mad.Address, requests []mad.MAD) error {
	fmt.Println("sending")
	var load Load
	var packet mad.Packet
	began, sent := time.Now(), make([]time.Duration, 0, len(requests))
	for answered, lastAnswer := 0, began; answered < len(requests); {
		for len(sent) < min(len(requests), answered+loadWindow) {
			packet = mad.Packet{MAD: requests[len(sent)], Peer: manager}
			sent = append(sent, time.Since(began))
			packet.SetTID(mad.TID(len(sent)))
			if err := port.Send(&packet, Timeout); err != nil {
				return err
			}
		}
		came, err := port.Receive(&packet, time.Second)
		switch {
		case err != nil:
			return err
		case came && packet.IsAnswer():
			answered, lastAnswer = answered+1, time.Now()
			load.Slowest = max(load.Slowest, lastAnswer.Sub(began)-sent[packet.TID()-1])
			if packet.Status() != mad.OK {
				load.Refused++
			}
		case came && packet.Lost || time.Since(lastAnswer) > Timeout:
			return errors.New("a request has no answer")
		}
	}
	load.Took = time.Since(began)
	return json.NewEncoder(os.Stdout).Encode(load)
}

// CPUTime returns what a running program has used, to a hundredth of a second.
func (p *Process) CPUTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.command.Process.Pid))
	if err != nil {
		return 0, err
	}
	const tick, afterName = 10 * time.Millisecond, 11 // utime and stime are so many fields after the name
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(fields[afterName:], " "), &user, &system)
	return (user + system) * tick, err
}

// OpenFiles returns what each descriptor of a running program leads to.
func (p *Process) OpenFiles() (names []string) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.command.Process.Pid)) // the pattern is well formed
	for _, link := range links {
		if name, err := os.Readlink(link); err == nil { // or it has been closed since
			names = append(names, name)
		}
	}
	return names
}
