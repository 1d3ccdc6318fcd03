package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/fabricctl/fabricctl/hwbridge/ethernet/preload"
)

type socketFlag struct {
	Socket string `type:"path" placeholder:"PATH" env:"FABRICCTL_ROCE_SOCKET" default:"${socket}" help:"Where programs reach the host's bridge."`
}

type roceRun struct {
	socketFlag
	Command []string `arg:"" passthrough:"partial" help:"The program and its arguments, after --."`
}

// What a shell reports of a command that it cannot run.
const (
	notExecutable = 126
	notFound      = 127
)

// A notRun is an error with an exit status that cannot be taken for the command's own.
type notRun struct {
	error
	status int
}

// Run becomes the command, which so has this process's pid, signals and exit status.
func (r roceRun) Run(c *call) error {
	command := r.Command
	if command[0] == "--" {
		command = command[1:]
	}
	if len(command) == 0 {
		return errors.New("give a command after --")
	}
	program, err := lookPath(command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return cannotRun(err)
	}
	if err := r.setEnvironment(); err != nil {
		fmt.Fprintf(c.log, "fabricctl: connections are not steered: %v\n", err)
	}
	signal.Reset() // so that an ignored SIGHUP or SIGINT stays so, and no signal is lost from here on
	if err := c.ctx.Err(); err != nil {
		return err
	}
	err = syscall.Exec(program, command, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line, which execvp gives to the shell too
		err = syscall.Exec("/bin/sh", append([]string{"sh", program}, command[1:]...), os.Environ())
	}
	return cannotRun(&fs.PathError{Op: "run", Path: program, Err: err})
}

// lookPath searches where execvp does when there is no PATH.
func lookPath(name string) (string, error) {
	if _, set := os.LookupEnv("PATH"); !set {
		os.Setenv("PATH", "/bin:/usr/bin")
		defer os.Unsetenv("PATH")
	}
	return exec.LookPath(name)
}

func cannotRun(err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notRun{err, notFound}
	}
	return notRun{err, notExecutable}
}

// setEnvironment preloads the library even if the bridge is away, which may return while the job runs.
func (r roceRun) setEnvironment() error {
	library, err := preload.FindLibrary()
	if err != nil {
		return err
	}
	if strings.ContainsAny(library, ": ") {
		return fmt.Errorf("LD_PRELOAD cannot hold %q, which has a space or a colon", library)
	}
	others := strings.Fields(strings.ReplaceAll(os.Getenv("LD_PRELOAD"), ":", " "))
	others = slices.DeleteFunc(others, func(other string) bool { return other == library })
	// Ours comes first, since another preload's dlsym does not find it.
	os.Setenv("LD_PRELOAD", strings.Join(append([]string{library}, others...), ":"))
	os.Setenv(preload.SocketVariable, r.Socket)
	return preload.Check(r.Socket)
}

type roceLibrary struct {
	Output string `type:"path" placeholder:"FILE" help:"Build it there, even if there is one."`
}

type libraryReport struct {
	Path string `json:"path"`
}

func (r libraryReport) write(s *sheet) { s.line(r.Path) }

func (l roceLibrary) Run(c *call) error {
	path := l.Output
	if path == "" {
		found, err := preload.FindLibrary()
		if err == nil {
			return c.show(libraryReport{found})
		}
		path, err = preload.CachedLibrary()
		if err != nil {
			return fmt.Errorf("%w: give --output", err)
		}
	}
	if err := preload.BuildLibrary(c.ctx, path); err != nil {
		return err
	}
	return c.show(libraryReport{path})
}
