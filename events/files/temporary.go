package files

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// TempDir makes a private folder that is deleted by remove, or else when this process ends in any way.
// A killed process can delete nothing, so a shell waits for the end of a pipe that only this one holds.
func TempDir() (path string, remove func(), err error) {
	path, err = os.MkdirTemp("", "fabricctl-")
	if err != nil {
		return "", nil, err
	}
	cleaner := exec.Command("/bin/sh", "-c", `trap '' HUP INT TERM; read -r _; exec rm -rf -- "$0"`, path)
	cleaner.Env = []string{"PATH=/usr/bin:/bin"}
	cleaner.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a signal to our process group must miss it
	pipe, err := cleaner.StdinPipe()
	if err == nil {
		err = cleaner.Start()
	}
	if err != nil {
		return "", nil, errors.Join(fmt.Errorf("start the cleaner of %s: %w", path, err), os.Remove(path))
	}
	return path, func() {
		pipe.Close()
		_ = cleaner.Wait() // nothing more can be done about a folder that stays
	}, nil
}
