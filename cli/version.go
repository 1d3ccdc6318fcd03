package cli

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// packagedVersion is set by the linker when packages are built.
var packagedVersion string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return cmp.Or(packagedVersion, info.Main.Version[1:])
	}
	return cmp.Or(packagedVersion, "devel")
}

type versionCommand struct{}

type versionReport struct {
	Version string `json:"version"`
}

func (versionCommand) Run(c *call) error { return c.show(versionReport{version()}) }

func (r versionReport) write(s *sheet) { s.line("fabricctl " + r.Version) }
