package web

import (
	"net/http"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/fabricctl/fabricctl/events"
)

const schemasPath = "#/components/schemas/"

// describe makes the OpenAPI document from the types of the queries.
func describe(version string) *huma.OpenAPI {
	schemas := huma.NewMapRegistry(schemasPath, schemaName)
	// These have JSON of their own making.
	schemas.RegisterTypeAlias(reflect.TypeFor[events.PortMask](), reflect.TypeFor[[]uint16]())
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "fabricctl", Version: version, Description: "Each query gives the JSON of its command."},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
		Security: []map[string][]string{{"token": {}}},
	}
	content := func(kind string, of reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{kind: {Schema: schemas.Schema(of, true, "")}}
	}
	add := func(name string, request reflect.Type, result map[string]*huma.MediaType) {
		operation := &huma.Operation{Method: http.MethodGet, Path: apiPath + name, OperationID: name}
		operation.Responses = map[string]*huma.Response{
			strconv.Itoa(http.StatusOK): {Description: "The answer.", Content: result},
			"default": {
				Description: "Why there is none.", Content: content("application/problem+json", reflect.TypeFor[huma.ErrorModel]()),
			},
		}
		for _, p := range parametersOf(request) {
			operation.Parameters = append(operation.Parameters, p.describe(schemas))
		}
		document.AddOperation(operation)
	}
	for _, query := range queries() {
		add(query.Name, query.Request, content("application/json", query.Result))
	}
	add("events", reflect.TypeFor[eventsRequest](), content("text/event-stream", reflect.TypeFor[string]()))
	for name, schema := range schemas.Map() {
		fitToJSON(schema, schemas.TypeFromRef(schemasPath+name))
	}
	return document
}

// fitToJSON mends the fields of a struct that huma describes otherwise than encoding/json writes them.
func fitToJSON(schema *huma.Schema, of reflect.Type) {
	for _, field := range reflect.VisibleFields(of) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		switch {
		case property == nil:
			continue
		case strings.Contains(options, "string"):
			*property = huma.Schema{Type: huma.TypeString}
		case field.Type.Kind() == reflect.Array && property.ContentEncoding != "": // only slices are in base64
			*property = huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeInteger}}
		case field.Type.Kind() == reflect.Map:
			property.Nullable = true
		}
		if _, err := reflect.Zero(of).FieldByIndexErr(field.Index); err != nil { // it is of an embedded pointer
			schema.Required = slices.DeleteFunc(schema.Required, func(other string) bool { return other == name })
		}
	}
}

// schemaName begins with the package, since several have a Status or a Change.
func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, room := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if t.PkgPath() == "" || room == "api" || room == "v2" || strings.EqualFold(room, name) {
		return name
	}
	return strings.ToUpper(room[:1]) + room[1:] + name
}

func (p parameter) describe(schemas huma.Registry) *huma.Param {
	described := &huma.Param{Name: p.name, In: "query", Required: p.required}
	if p.form == asMoment {
		described.Schema = &huma.Schema{Type: huma.TypeString}
		described.Description = "A sequence number, a time such as 2026-05-17T03:12:00Z, or an age such as 2h."
		return described
	}
	schema := schemas.Schema(p.of, true, "")
	if p.form == asJSON && (schema.Ref != "" || schema.Type == huma.TypeArray) {
		described.Extensions = map[string]any{"content": map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	} else {
		described.Schema = schema
	}
	return described
}
