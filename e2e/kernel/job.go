package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

// A program is the shell's words for a server on gpu1, and for its client on gpu0. They meet at $PORT.
type program struct {
	queuePairs     int // at each end
	server, client string
}

// launcher starts a copy of a program for each of its arguments, all together, and fails if any does.
const launcher = `exec 3<&0
for PORT; do %s <&3 & copies="$copies $!"; done
for copy in $copies; do wait $copy || exit; done`

// A job is a launcher on each host.
//
// Stock programs cannot be told to keep their connections open. So the clients' standard output is a pipe that is full:
// each stops at its first results, after it has sent and before it closes anything, until the job is finished.
type job struct {
	name        string // its SLURM_JOB_ID
	steered     bool
	launchers   []*rig.Process
	groups      []int    // their process groups
	input       *os.File // of the clients
	output      *os.File
	connections []connection
}

func (j *job) start(p program, ports []string) error {
	if err := j.launch(j.command(1, p.server, ports)); err != nil {
		return err
	}
	if err := eventually(func() error { return listening(ports) }); err != nil {
		return err
	}
	clientsInput, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer clientsInput.Close()
	output, clientsOutput, err := fullPipe()
	if err != nil {
		return err
	}
	defer clientsOutput.Close()
	j.input, j.output = input, output
	clients := j.command(0, p.client, ports)
	clients.Stdin, clients.Stdout = clientsInput, clientsOutput
	return j.launch(clients)
}

func (j *job) command(host int, line string, ports []string) *exec.Cmd {
	words := slices.Concat([]string{"sh", "-c", fmt.Sprintf(launcher, line), "launcher"}, ports)
	if j.steered {
		words = slices.Concat([]string{"fabricctl", "roce", "run", "--"}, words)
	}
	command := exec.Command("setsid", words...)
	command.Env = append(os.Environ(), "SLURM_JOB_ID="+j.name, "FABRICCTL_ROCE_SOCKET="+bridgeSocket(host))
	return command
}

func (j *job) launch(command *exec.Cmd) error {
	process, err := rig.Start(command)
	if err == nil {
		j.launchers, j.groups = append(j.launchers, process), append(j.groups, command.Process.Pid)
	}
	return err
}

func fullPipe() (reader, writer *os.File, err error) {
	reader, writer, err = os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	size, err := unix.FcntlInt(writer.Fd(), unix.F_SETPIPE_SZ, os.Getpagesize())
	if err == nil {
		_, err = writer.Write(make([]byte, size))
	}
	return reader, writer, err
}

// listening returns nil once each port has a server, by TCP or by the RDMA connection manager.
func listening(ports []string) error {
	text, err := exec.Command("sh", "-c", "netstat -ltn; rdma resource show cm_id state LISTEN").Output()
	for _, port := range ports {
		if !strings.Contains(string(text), ":"+port+" ") {
			return errors.Join(err, fmt.Errorf("nothing listens on port %s:\n%s", port, text))
		}
	}
	return nil
}

// finish lets the clients go on, and requires that every process ends with status 0.
func (j *job) finish() (err error) {
	j.input.Close()
	go io.Copy(io.Discard, j.output)
	stuck := time.AfterFunc(rig.Timeout, j.kill)
	defer stuck.Stop()
	for _, process := range j.launchers {
		err = errors.Join(err, process.Wait())
	}
	return err
}

// kill returns once all the job's processes have ended.
func (j *job) kill() {
	for _, group := range j.groups {
		_ = unix.Kill(-group, unix.SIGKILL) // they may have ended
	}
	for _, process := range j.launchers {
		process.Kill()
	}
	j.input.Close()
	j.output.Close()
}
