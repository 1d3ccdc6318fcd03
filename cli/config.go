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

// displaces lists the settings that a flag overrides beside its own, since they would contradict it.
var displaces = map[string][]string{
	"umad":   {"sim", "roce", "topology"},
	"sim":    {"umad", "roce", "port"},
	"roce":   {"umad", "sim", "port", "topology"},
	"listen": {"nats"},
	"nats":   {"listen"},
}

// BeforeResolve lets the configuration file give what the command line and the environment did not.
func (root *commands) BeforeResolve(line *kong.Context) (err error) {
	given := givenValues(line)
	path := configPath(given)
	if path == "" || line.Selected() == nil {
		return nil
	}
	commands := line.Model.Children
	serve := commands[slices.IndexFunc(commands, func(n *kong.Node) bool { return n.Name == "serve" })]
	file, err := settings.Load(path, line.Model.Node, serve)
	if err != nil {
		return badConfig{err}
	}
	command := line.Selected()
	takesAll := command == serve || command.Name == "preflight"
	if given["sim"] == "true" && file.Value("umad") == "true" && file.Value("data") != "" && given["data"] == "" {
		return badConfig{fmt.Errorf("%s names the data directory of a real fabric: give --sim its own --data", path)}
	}
	if data := given["data"]; command != serve && data != "" && file.Value("data") != "" && kong.ExpandPath(data) != file.Value("data") {
		file.Drop("nats", "fabric") // another directory holds another log
	}
	for name := range given {
		file.Drop(name)
		file.Drop(displaces[name]...)
	}
	root.file, root.Serve.Topology = file, file.Value("topology") // Kong resolves only flags
	line.AddResolver(kong.ResolverFunc(func(_ *kong.Context, parent *kong.Path, flag *kong.Flag) (any, error) {
		value := file.Value(flag.Name)
		// To Kong, a choice that is false has been made too.
		if value == "" || parent.App == nil && !takesAll || value == "false" && len(flag.Xor) > 0 {
			return nil, nil
		}
		return value, nil
	}))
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
