package rig

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Timeout is how long Await waits. It guards against a hang, and measures nothing.
var Timeout = time.Minute

// Process is a program in the background, whose output can be waited for.
type Process struct {
	command *exec.Cmd
	ended   chan struct{}
	err     error

	mu    sync.Mutex
	lines []string
	taken int           // lines that Await has passed
	grew  chan struct{} // holds a token when there may be more
}

// Start runs a command, which dies with this process at the latest.
func Start(command *exec.Cmd) (*Process, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	command.Stderr = writer
	if command.Stdout == nil {
		command.Stdout = writer
	}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := command.Start(); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	p := &Process{command: command, ended: make(chan struct{}), grew: make(chan struct{}, 1)}
	go p.collect(reader)
	return p, nil
}

func (p *Process) collect(reader *os.File) {
	defer reader.Close()
	for lines := bufio.NewReader(reader); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		p.mu.Lock()
		p.lines = append(p.lines, line)
		p.mu.Unlock()
		select {
		case p.grew <- struct{}{}:
		default:
		}
	}
	p.err = p.command.Wait()
	close(p.ended)
}

// Await waits for the next line that has a text, and returns the lines since the last call, up to that one.
func (p *Process) Await(text string) ([]string, error) {
	deadline := time.After(Timeout)
	for from, ended := p.taken, false; ; {
		if lines, found := p.scan(from, text); found {
			return lines, nil
		}
		if ended {
			return nil, fmt.Errorf("%v ended before %q: %v\n%s", p.command.Args, text, p.err, p.tail())
		}
		select {
		case <-p.grew:
		case <-p.ended:
			ended = true
		case <-deadline:
			return nil, fmt.Errorf("%v did not say %q\n%s", p.command.Args, text, p.tail())
		}
	}
}

func (p *Process) scan(from int, text string) ([]string, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.taken < len(p.lines) {
		p.taken++
		if strings.Contains(p.lines[p.taken-1], text) {
			return p.lines[from:p.taken], true
		}
	}
	return nil, false
}

// Skip makes Await pass over all that was printed so far.
func (p *Process) Skip() { p.scan(0, "\x00") }

// Output returns all that the program has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.lines, "")
}

func (p *Process) tail() string {
	text := p.Output()
	return text[max(0, len(text)-4000):]
}

// Stop asks the program to end, and returns an error unless it does so with status 0.
func (p *Process) Stop() error {
	_ = p.command.Process.Signal(syscall.SIGTERM) // it may have ended
	return p.Wait()
}

// Wait returns an error unless the program ends with status 0. One that takes too long is killed.
func (p *Process) Wait() error {
	select {
	case <-p.ended:
	case <-time.After(Timeout):
		p.Kill()
	}
	if p.err != nil {
		return fmt.Errorf("%v: %w\n%s", p.command.Args, p.err, p.tail())
	}
	return nil
}

// Signal sends the program a signal.
func (p *Process) Signal(signal os.Signal) error { return p.command.Process.Signal(signal) }

// Kill ends the program at once.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // it may have ended
	<-p.ended
}

// PeakMemory returns the most bytes that an ended program had resident.
func PeakMemory(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024
}
