package rig

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// Simulator is a running ibsim with a socket of its own.
type Simulator struct {
	*Process
	Topology *fabric.Topology
	folder   string
	socket   string
	console  io.Writer
}

// Simulate starts ibsim on a topology. Its clients run in folder, where they leave things behind.
func Simulate(folder string, topology *fabric.Topology) (*Simulator, error) {
	s := &Simulator{Topology: topology, folder: folder, socket: "fabricctl-" + rand.Text()[:8]}
	file := filepath.Join(folder, s.socket+".topo")
	if err := WriteTopology(file, topology); err != nil {
		return nil, err
	}
	ports := 0
	for _, node := range topology.Nodes {
		ports += len(node.Ports)
	}
	nodes := fmt.Sprint(len(topology.Nodes) + 1)
	command := s.local("stdbuf", "-oL", "ibsim", "-s",
		"-N", nodes, "-S", nodes, "-P", fmt.Sprint(ports+1), "-L", "49152", file)
	var err error
	s.console, err = command.StdinPipe()
	if err != nil { // held open: ibsim spins at the end of its input
		return nil, err
	}
	s.Process, err = Start(command)
	if err != nil {
		return nil, err
	}
	if _, err := s.Await("simulator ready"); err != nil {
		s.Kill()
		return nil, err
	}
	return s, nil
}

// WriteTopology saves a topology as ibnetdiscover prints it.
func WriteTopology(path string, topology *fabric.Topology) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(formats.WriteTopology(file, topology), file.Close())
}

func (s *Simulator) local(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.folder, append(os.Environ(), "IBSIM_SOCKNAME="+s.socket)
	return command
}

// Command returns a program that sees the simulated fabric in place of any real one.
func (s *Simulator) Command(args ...string) *exec.Cmd { return s.local("ibsim-run", args...) }

// Run runs such a program, and returns its standard output.
func (s *Simulator) Run(args ...string) (string, error) { return output(s.Command(args...)) }

// Type gives the console a line.
func (s *Simulator) Type(line string) error {
	_, err := fmt.Fprintln(s.console, line)
	return err
}

var attached = regexp.MustCompile(`attached as client (\d+)`)

// Crash kills a client, and frees its place as a kernel would. Only ten can be attached.
func (s *Simulator) Crash(client *Process) error {
	client.Kill()
	if found := attached.FindStringSubmatch(client.Output()); found != nil {
		return s.Type("X " + found[1])
	}
	return nil
}

// Line returns the console's line for a verb, such as Unlink or ReLink, at a NODE or NODE:PORT.
func (s *Simulator) Line(verb, place string) (string, error) {
	id := func(node *fabric.Node) string {
		if node.IsSwitch() {
			return fmt.Sprintf(`%s "S-%016x"`, verb, uint64(node.GUID))
		}
		return fmt.Sprintf(`%s "H-%016x"`, verb, uint64(node.GUID))
	}
	if node, err := s.Topology.Find(place); err == nil {
		return id(node), nil
	}
	cables, err := s.Topology.Cables(place)
	if err != nil {
		return "", err
	}
	end := cables[0][0]
	return fmt.Sprintf("%s[%d]", id(s.Topology.Nodes[end.Node]), end.Port), nil
}
