package web

import (
	"encoding"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/projector"
)

// A parameter is a field of a request, under its name in JSON.
type parameter struct {
	name     string
	form     form
	of       reflect.Type
	required bool
}

// A form is how a URL spells a value.
type form int

const (
	asMoment form = iota // as a WHEN on the command line
	asText
	asTexts // once for each
	asJSON  // which is also how numbers, true and false are written
)

type parameters []parameter

func parametersOf(request reflect.Type) (list parameters) {
	for _, field := range reflect.VisibleFields(request) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			list = append(list, parameter{name, formOf(field.Type), field.Type, options == ""})
		}
	}
	return list
}

func formOf(t reflect.Type) form {
	switch {
	case t == reflect.TypeFor[projector.When]():
		return asMoment
	case t.Kind() == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return asText
	case t.Kind() == reflect.Slice && formOf(t.Elem()) == asText:
		return asTexts
	}
	return asJSON
}

// read returns the request that a URL's query stands for. Equal queries give equal text.
func (list parameters) read(query string) ([]byte, error) {
	given, err := url.ParseQuery(query)
	if err != nil {
		return nil, err
	}
	request := map[string]json.RawMessage{}
	for name, values := range given {
		at := slices.IndexFunc(list, func(p parameter) bool { return p.name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no parameter %.40q: this query has %s", name, list.names())
		}
		request[name], err = list[at].read(values)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, p := range list {
		if p.required && request[p.name] == nil {
			return nil, fmt.Errorf("give the parameter %s", p.name)
		}
	}
	return json.Marshal(request)
}

func (list parameters) names() string {
	var names []string
	for _, p := range list {
		names = append(names, p.name)
	}
	return strings.Join(names, ", ")
}

func (p parameter) read(values []string) ([]byte, error) {
	value := values[0]
	switch {
	case p.form == asTexts:
		return json.Marshal(values)
	case len(values) > 1:
		return nil, fmt.Errorf("it is given %d times", len(values))
	case p.form == asText:
		return json.Marshal(value)
	case p.form == asMoment && (value == "" || p.name == "at" && strings.EqualFold(value, "now")):
		return json.Marshal(projector.When{})
	case p.form == asMoment:
		when, err := projector.ParseWhen(value, time.Now())
		if err != nil {
			return nil, err
		}
		return json.Marshal(when)
	}
	if err := json.Unmarshal([]byte(value), reflect.New(p.of).Interface()); err != nil {
		return nil, fmt.Errorf("%.40q does not fit: %w", value, err)
	}
	return []byte(value), nil
}
