// Package settings reads the configuration file. Its names are those of flags, so it has no list of its own
// that could fall behind.
package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSize      = 1 << 20
	mostSettings = 1000
)

// A setting is one `name = value`.
type setting struct {
	written string // the name
	line    int
	value   string // as a flag takes it
}

// name returns the flag that a setting stands for.
func (s setting) name() string { return strings.ReplaceAll(strings.ToLower(s.written), "_", "-") }

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s: it is larger than the limit of %d MiB", path, maxSize>>20)
	}
	return []byte(plain.Replace(string(text))), err
}

// plain undoes what other systems and web pages do to text.
var plain = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// parse uses TOML's parser and not its decoder, which forgets lines.
func (f *File) parse(text []byte) (found []setting, err error) {
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		expression := parser.Expression()
		var s setting
		var words []string
		for key := expression.Key(); key.Next(); {
			words, s.line = append(words, string(key.Node().Data)), parser.Shape(key.Node().Raw).Start.Line
		}
		s.written = strings.Join(words, ".")
		if expression.Kind != unstable.KeyValue {
			return nil, f.errorAt(s, "there are no sections: remove the heading %q", s.written)
		}
		s.value = flatten(expression.Value())
		found = append(found, s)
		if len(found) > mostSettings {
			return nil, f.errorAt(s, "there are more than %d settings", mostSettings)
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		at := setting{line: parser.Shape(parser.Range(syntax.Highlight)).Start.Line}
		return nil, f.errorAt(at, `this is not TOML (%s); a setting reads like engine = "ftree"`, syntax.Message)
	}
	return found, parser.Error()
}

// flatten writes a value as on a command line, where commas part a list.
func flatten(value *unstable.Node) string {
	if value.Kind != unstable.Array {
		return string(value.Data)
	}
	var items []string
	for item := value.Children(); item.Next(); {
		items = append(items, flatten(item.Node()))
	}
	return strings.Join(items, ",")
}
