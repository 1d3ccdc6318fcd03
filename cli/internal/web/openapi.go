package web

import (
	"net/http"
	"path"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/fabricctl/fabricctl/events"
)

// describe makes the OpenAPI document from the types of the queries.
func describe(version string) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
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
	return document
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
