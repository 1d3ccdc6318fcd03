// Package settings reads the configuration file. Its names are those of flags, so it has no list of its own
// that could fall behind.
package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSize      = humanize.MiByte
	mostSettings = 1000
)

// A setting is one `name = value`.
type setting struct {
	written string // the name
	line    int
	value   string   // as a flag takes it
	items   []string // of a flag that is repeated
}

// name returns the flag that a setting stands for.
func (s setting) name() string { return strings.ReplaceAll(strings.ToLower(s.written), "_", "-") }

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxSize+1))
	if len(text) > maxSize {
		return "", fmt.Errorf("%s: it is larger than the limit of %d MiB", path, maxSize/humanize.MiByte)
	}
	return plain.Replace(string(text)), err
}

// plain undoes what other systems and web pages do to text.
var plain = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

var (
	comment = regexp.MustCompile(`#.*`)
	// A subnet prefix such as 0xfe80000000000000 is too large for TOML's integers, and people write it unquoted.
	bareHex = regexp.MustCompile(`(?m)^([^#="']*=[ \t]*)(0x[[:xdigit:]]{16})\b`)
)

// parse decodes twice, since the decoder tells the line only of a key that it has no place for.
func (f *File) parse(text string) ([]setting, error) {
	if strings.Count(comment.ReplaceAllString(text, ""), "=") > mostSettings {
		return nil, fmt.Errorf("%s: there are more than %d settings", f.path, mostSettings)
	}
	text = bareHex.ReplaceAllString(text, `$1"$2"`)
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&struct{}{})
	keys, ok := errors.AsType[*toml.StrictMissingError](err)
	if !ok {
		return nil, f.syntaxError(err)
	}
	var found []setting
	lines := strings.Split(text, "\n")
	for _, key := range keys.Errors {
		s := setting{written: strings.Join(key.Key(), ".")}
		s.line, _ = key.Position()
		if strings.HasPrefix(strings.TrimSpace(lines[s.line-1]), "[") {
			return nil, f.errorAt(s, "there are no sections: remove the heading %q", s.written)
		}
		if len(key.Key()) > 1 {
			return nil, f.errorAt(s, "%s", f.whyUnknown(s))
		}
		found = append(found, s)
	}
	var values map[string]words
	err = toml.Unmarshal([]byte(text), &values)
	for n := range found {
		found[n].value, found[n].items = values[found[n].written].String(), values[found[n].written]
	}
	return found, f.syntaxError(err)
}

func (f *File) syntaxError(err error) error {
	if err == nil {
		return nil
	}
	const advice = `this is not TOML (%s); a setting reads like engine = "ftree"`
	problem := strings.TrimPrefix(err.Error(), "toml: ")
	located, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: "+advice, f.path, problem)
	}
	line, _ := located.Position()
	return f.errorAt(setting{line: line}, advice, problem)
}

// words are a value as it was written, or the items of a list. The flag decides what they mean.
type words []string

func (w *words) UnmarshalText(text []byte) error {
	*w = words{string(text)}
	return nil
}

// String writes a value as on a command line, where commas part a list.
func (w words) String() string { return strings.Join(w, ",") }
