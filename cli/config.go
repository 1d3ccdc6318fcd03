package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/fabricctl/fabricctl/cli/internal/settings"
)

// machineConfig describes the manager that this machine runs as a service.
const machineConfig = "/etc/fabricctl/fabricctl.toml"

// managers are the commands that take every setting for which they have a flag. Others take only the global ones.
var managers = []string{"serve", "preflight", "bridge"}

// unconfigured are the commands that read no settings. A job must run even if its user cannot read the machine's.
var unconfigured = []string{"help", "version", "roce run", "roce library"}

// displaces lists the settings that a flag overrides beside its own, since they would contradict it.
var displaces = map[string][]string{
	"umad":      {"sim", "roce", "no-bridge", "topology"},
	"sim":       {"umad", "roce", "no-bridge", "port", "observe"},
	"roce":      {"umad", "sim", "no-bridge", "port", "observe", "topology"},
	"no-bridge": {"umad", "sim", "roce", "port", "topology"},
	"listen":    {"nats"},
	"nats":      {"listen"},
}

// BeforeResolve lets the configuration file give what the command line and the environment did not.
func (root *commands) BeforeResolve(line *kong.Context) (err error) {
	given, command, all := givenValues(line), line.Selected(), line.Model.Children
	path := configPath(given)
	if path == "" || command == nil || slices.Contains(unconfigured, command.Path()) {
		return nil
	}
	serve := all[slices.IndexFunc(all, func(n *kong.Node) bool { return n.Name == "serve" })]
	file, err := settings.Load(path, line.Model.Node, serve)
	if err != nil {
		return badConfig{err}
	}
	manages := command.Parent == line.Model.Node && slices.Contains(managers, command.Name)
	if data := file.Value("data"); data != "" {
		elsewhere := given["data"] != "" && kong.ExpandPath(given["data"]) != data
		if elsewhere && !manages {
			return nil // another directory holds another log, with a server and keys of its own
		}
		ofRealFabric := file.Value("umad") == "true" || file.Value("no-bridge") == "true"
		if command == serve && given["sim"] == "true" && given["data"] == "" && ofRealFabric {
			const advice = "give --sim its own --data"
			return badConfig{fmt.Errorf("%s names the data directory of a real fabric: %s", path, advice)}
		}
	}
	for name, value := range given {
		file.Drop(name)
		if value != "false" && value != none {
			file.Drop(displaces[name]...)
		}
	}
	root.file = file
	file.Apply(line, manages)
	return nil
}

// A badConfig is an error that --help does not help with.
type badConfig struct{ error }

// givenValues returns what the command line and the environment say, by the flag's name.
func givenValues(line *kong.Context) map[string]string {
	given := map[string]string{}
	for _, flag := range line.Flags() {
		if slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag == flag }) ||
			slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			given[flag.Name] = fmt.Sprint(line.FlagValue(flag))
		}
	}
	return given
}

// configPath returns the file to read, if any. A trial on the built-in fabric stays clear of the machine's service.
func configPath(given map[string]string) string {
	if given["config"] == "" && (given["sim"] == "true" || !hasMachineConfig()) {
		return ""
	}
	return cmp.Or(given["config"], machineConfig)
}

func hasMachineConfig() bool {
	_, err := os.Stat(machineConfig)
	return !errors.Is(err, fs.ErrNotExist)
}
