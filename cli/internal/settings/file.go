package settings

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/alecthomas/kong"
)

// A File is settings whose names and values were checked against the flags.
type File struct {
	path     string
	known    map[string]*kong.Value
	settings map[string]setting
}

// Load reads a file that may set the flags and arguments of some commands, but for those tagged `setting:"-"`.
// It reports every line that is wrong.
func Load(path string, commands ...*kong.Node) (*File, error) {
	f := &File{path: path, known: map[string]*kong.Value{}, settings: map[string]setting{}}
	for _, command := range commands {
		for _, value := range command.Values() {
			if value.Name != "help" && value.Tag.Get("setting") != "-" {
				f.known[value.Name] = value
			}
		}
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	found, err := f.parse(text)
	if err != nil {
		if mistaken := f.refuseOpenSM(text); mistaken != nil {
			return nil, mistaken
		}
		return nil, err
	}
	for _, s := range found {
		err = errors.Join(err, f.add(s))
	}
	return f, err
}

// Value returns a setting as its flag would be given it, or "".
func (f *File) Value(name string) string { return f.settings[name].value }

// Drop forgets settings.
func (f *File) Drop(names ...string) {
	for _, name := range names {
		delete(f.settings, name)
	}
}

// Apply gives a command line its global settings, and if asked those of its command too.
func (f *File) Apply(line *kong.Context, ofCommand bool) {
	for _, argument := range line.Selected().Positional { // Kong resolves only flags
		if value := f.Value(argument.Name); ofCommand && value != "" {
			argument.Target.SetString(value)
		}
	}
	line.AddResolver(kong.ResolverFunc(func(_ *kong.Context, parent *kong.Path, flag *kong.Flag) (any, error) {
		value := f.Value(flag.Name)
		// To Kong, a choice that is false has been made too.
		if value == "" || parent.App == nil && !ofCommand || value == "false" && len(flag.Xor) > 0 {
			return nil, nil
		}
		if takesList(flag.Value) {
			var items []any
			for _, item := range f.settings[flag.Name].items {
				items = append(items, item)
			}
			return items, nil
		}
		return value, nil
	}))
}

// Explain adds to an error where the flags and files that it names were set. A nil File adds nothing.
func (f *File) Explain(err error) error {
	if f == nil {
		return err
	}
	words := strings.FieldsFunc(err.Error(), func(r rune) bool { return strings.ContainsRune(" \n,;:()", r) })
	for _, name := range slices.Sorted(maps.Keys(f.settings)) {
		s := f.settings[name]
		if slices.Contains(words, "--"+name) || isPath(f.known[name]) && slices.Contains(words, s.value) {
			err = fmt.Errorf("%w (%s:%d sets %s)", err, f.path, s.line, s.written)
		}
	}
	return err
}

func (f *File) add(s setting) (err error) {
	flag := f.known[s.name()]
	if flag == nil {
		return f.errorAt(s, "%s", f.whyUnknown(s))
	}
	if first, twice := f.settings[s.name()]; twice {
		return f.errorAt(s, "%s was already set in line %d", s.written, first.line)
	}
	s.value, err = f.tidy(flag, s.value)
	for i := 0; takesList(flag) && i < len(s.items) && err == nil; i++ {
		s.items[i], err = f.tidy(flag, s.items[i])
	}
	if err != nil {
		return f.errorAt(s, "%s: %w", s.written, err)
	}
	f.settings[s.name()] = s
	return nil
}

// tidy checks a value, and returns it as the flag takes it from any working directory.
func (f *File) tidy(flag *kong.Value, value string) (string, error) {
	switch {
	case value == "":
		return "", errors.New("give it a value, or remove the line")
	case flag.Tag.PlaceHolder == "FILE" && value == "none": // the word that clears a setting
		return value, nil
	case isPath(flag) && (filepath.IsAbs(value) || strings.HasPrefix(value, "~/")):
		return kong.ExpandPath(value), nil
	case isPath(flag):
		return filepath.Abs(filepath.Join(filepath.Dir(f.path), value))
	case flag.Enum != "":
		value = strings.ToLower(value)
		if !flag.EnumMap()[value] {
			return "", fmt.Errorf("we lack %q; there are %s", value, strings.Join(flag.EnumSlice(), ", "))
		}
	}
	trial := reflect.New(flag.Target.Type()).Elem()
	if trial.Kind() == reflect.Pointer {
		trial.Set(reflect.New(trial.Type().Elem()))
	}
	scan := kong.Scan().PushTyped(value, kong.FlagValueToken)
	if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag, Scan: scan}, trial); err != nil {
		return "", err
	}
	if trial.Kind() == reflect.Bool {
		return fmt.Sprint(trial.Bool()), nil
	}
	return value, nil
}

func isPath(flag *kong.Value) bool {
	return flag.Tag.PlaceHolder == "FILE" || flag.Tag.PlaceHolder == "DIR"
}

// takesList says whether a flag is repeated for each item, since an item may hold commas.
func takesList(flag *kong.Value) bool { return flag.IsSlice() && flag.Tag.Sep == -1 }

// whyUnknown never shows the value, which may be a key.
func (f *File) whyUnknown(s setting) string {
	if advice, theirs := adviceOn(s.name()); theirs {
		return fmt.Sprintf("%s is an option of OpenSM: %s", s.written, advice)
	}
	const longest = 64 // bounds the search
	name := s.name()[:min(len(s.name()), longest)]
	nearest := slices.MinFunc(slices.Sorted(maps.Keys(f.known)), func(a, b string) int {
		return distance(name, a) - distance(name, b)
	})
	return fmt.Sprintf("there is no setting %.*q; the nearest is %q", longest, s.written, nearest)
}

// distance counts edits, and takes a word too many or too few as a slip.
func distance(a, b string) int {
	if strings.HasPrefix(a, b+"-") || strings.HasPrefix(b, a+"-") || strings.HasSuffix(a, "."+b) {
		return 2
	}
	return levenshtein.ComputeDistance(a, b)
}

func (f *File) errorAt(s setting, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", f.path, s.line, fmt.Errorf(format, args...))
}
