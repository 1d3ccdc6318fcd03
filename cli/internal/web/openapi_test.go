package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// fill gives every field a value, and every list and map one item.
func fill(v reflect.Value) {
	switch {
	case !v.CanSet() && v.Kind() != reflect.Struct:
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	case v.CanFloat():
		v.SetFloat(0.5)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString("a")
	case v.Kind() == reflect.Pointer:
		v.Set(filled(v.Type().Elem()).Addr())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.Append(v, filled(v.Type().Elem())))
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(filled(v.Type().Key()), filled(v.Type().Elem()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	}
}

func filled(of reflect.Type) reflect.Value {
	v := reflect.New(of).Elem()
	fill(v)
	return v
}

// No one fabric gives a value to every field, and a type may have JSON of its own making.
func TestEveryFieldOfEveryResultFitsTheDocument(t *testing.T) {
	asJSON := func(value any) any {
		text, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		read, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		return read
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:api", asJSON(describe(""))); err != nil {
		t.Fatal(err)
	}
	for _, query := range queries() {
		const schemaOf = "urn:api#/paths/~1api~1v1~1%s/get/responses/200/content/application~1json/schema"
		schema := compiler.MustCompile(fmt.Sprintf(schemaOf, query.Name))
		for _, result := range []reflect.Value{filled(query.Result), reflect.Zero(query.Result)} {
			if err := schema.Validate(asJSON(result.Interface())); err != nil {
				t.Errorf("%s: %v", query.Name, err)
			}
		}
	}
}
