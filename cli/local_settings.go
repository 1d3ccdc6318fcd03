package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/fabricctl/fabricctl/cli/internal/server"
	"github.com/fabricctl/fabricctl/events/embedded"
	"github.com/fabricctl/fabricctl/events/files"
)

// A setting that is left out keeps its value. The log has the fabric's settings (internal/server), the data directory
// has the manager's (this file), and on a takeover the bridge reads those that ports hold.

const localSettingsFile = "settings.json"

// AfterApply notes which flags were given, and restores the manager's own.
func (root *commands) AfterApply(line *kong.Context) (err error) {
	given := server.Given{}
	for name := range givenValues(line) {
		given[name] = true
	}
	root.Serve.given, root.Preflight.given = given, given
	if command := line.Selected(); command == nil || command.Target.Addr().Interface() != &root.Serve {
		return nil
	}
	root.Serve.local, err = restoreLocalSettings(root.Data, line, given)
	if err != nil {
		return badConfig{err}
	}
	return nil
}

// notLocal are the settings of serve, beside the log's, that the data directory does not keep. It keeps any other.
var notLocal = []string{
	"umad", "sim", "roce", "no-bridge", "data", // these say what to serve
	"observe", "fabric", "keys", // these are kept by their own means
	"accept-unsynced",                 // kept, it would also excuse a NATS server that nobody has checked
	"log-format", "log-level", "help", // these change only what is printed
}

// localSettings belong to one manager and not to its fabric, so they are kept in its data directory and not in a
// log that others may share.
type localSettings struct {
	values map[string]json.RawMessage // by flag
	kept   []string                   // that were left out at this start
}

// restoreLocalSettings gives the flags that were left out the values that they last had.
func restoreLocalSettings(data embedded.Dir, line *kong.Context, given server.Given) (localSettings, error) {
	s, path := localSettings{values: map[string]json.RawMessage{}}, data.Path(localSettingsFile)
	var last map[string]json.RawMessage
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &last)
	} else if _, unclaimed := data.Fabric(); errors.Is(err, fs.ErrNotExist) || unclaimed != nil {
		err = nil // a directory that will not do is refused later
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w; remove it, and give this manager's settings again", path, err)
	}
	for _, flag := range line.Flags() {
		if given[flag.Name] && !flag.Target.IsZero() && flag.Target.String() != none {
			for _, contradicted := range displaces[flag.Name] {
				delete(last, contradicted)
			}
		}
	}
	for _, flag := range line.Flags() {
		switch {
		case server.InLog(flag.Name) || slices.Contains(notLocal, flag.Name) || flag.Tag.Get("setting") == "-":
		case given[flag.Name]:
			err = s.note(flag)
		case last[flag.Name] != nil:
			s.values[flag.Name], s.kept = last[flag.Name], append(s.kept, flag.Name)
			err = json.Unmarshal(last[flag.Name], flag.Target.Addr().Interface())
		}
		if err != nil {
			return s, fmt.Errorf("%s: %s: %w", path, flag.Name, err)
		}
	}
	slices.Sort(s.kept)
	return s, nil
}

// note takes a flag that was given. A file is noted by a name that holds in any working directory.
func (s localSettings) note(flag *kong.Flag) (err error) {
	value := flag.Target.Interface()
	if flag.Target.Kind() == reflect.String && !namesFile(flag.Target.String()) {
		flag.Target.SetZero()
		return nil
	}
	if flag.PlaceHolder == "FILE" {
		value, err = filepath.Abs(flag.Target.String())
		if err != nil {
			return err
		}
	}
	s.values[flag.Name], err = json.Marshal(value)
	return err
}

// save writes only a change, so that a manager whose disk is full still starts.
func (s localSettings) save(data embedded.Dir) error {
	text, err := json.MarshalIndent(s.values, "", "\t")
	if err != nil {
		return err
	}
	last, _ := os.ReadFile(data.Path(localSettingsFile))
	if slices.Equal(last, text) {
		return nil
	}
	return files.WriteBytes(data.Path(localSettingsFile), files.Private, text)
}
