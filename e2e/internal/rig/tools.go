// Package rig runs the built binary, ibsim and the stock tools, for the tests and the benchmark.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Tools names a set of programs that fetch.sh knows.
type Tools string

// The sets.
const (
	Ibsim    Tools = "ibsim" // with infiniband-diags
	OpenSM   Tools = "opensm"
	Ibutils  Tools = "ibutils" // for ibdmchk
	Browser  Tools = "browser"
	Promtool Tools = "promtool"
)

// Fetch lets this process and its children find a set of programs.
func Fetch(tools Tools) error {
	module, err := output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}"))
	if err != nil {
		return err
	}
	root, err := output(exec.Command(filepath.Join(module, "e2e", "fetch.sh"), string(tools)))
	if err != nil {
		return err
	}
	libraries, _ := filepath.Glob(filepath.Join(root, "usr", "lib", "*-linux-*")) // the pattern is valid
	Prepend("LD_LIBRARY_PATH", libraries...)
	Prepend("PATH", filepath.Join(root, "usr", "bin"), filepath.Join(root, "usr", "sbin"))
	return os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
}

// Prepend puts folders at the front of a search path.
func Prepend(variable string, folders ...string) {
	os.Setenv(variable, strings.Join(append(folders, filepath.SplitList(os.Getenv(variable))...), ":"))
}

// Build compiles fabricctl into a folder, and puts that on the PATH.
func Build(folder string, flags ...string) error {
	args := append(append([]string{"build", "-o", folder}, flags...), "github.com/fabricctl/fabricctl/cli/fabricctl")
	_, err := output(exec.Command("go", args...))
	Prepend("PATH", folder)
	return err
}

func output(command *exec.Cmd) (string, error) {
	var complaints strings.Builder
	command.Stderr = &complaints
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", command.Args, err, &complaints)
	}
	return strings.TrimSpace(string(text)), nil
}
