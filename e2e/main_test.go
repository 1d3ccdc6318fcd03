// Package e2e tests the built binary: on the built-in fabric, and in ibsim with the stock tools.
package e2e

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

func TestMain(m *testing.M) {
	rig.ActAsHost()
	flag.Parse()
	rig.Timeout *= time.Duration(1 + *hostCount/1000)
	folder, err := os.MkdirTemp("", "fabricctl-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	for _, tools := range []rig.Tools{rig.Ibsim, rig.OpenSM, rig.Ibutils, rig.Browser, rig.Promtool} {
		if err := rig.Fetch(tools); err != nil {
			log.Panic(err)
		}
	}
	os.Setenv("FABRICCTL_CONFIG", os.DevNull) // not the machine's own, which may name a real port
	os.Setenv("FABRICCTL_ROCE_SOCKET", filepath.Join(folder, "socket"))
	var flags []string
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = []string{"-race"}
		os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	}
	if err := rig.Build(folder, flags...); err != nil {
		log.Panic(err)
	}
	os.Chmod(folder, 0o755) // for tests that give up root
	m.Run()
}
