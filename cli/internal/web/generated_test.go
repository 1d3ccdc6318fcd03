package web

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	esbuild "github.com/evanw/esbuild/pkg/api"
)

var update = flag.Bool("update", false, "write src/api.ts and static/console.js")

func requireCurrent(t *testing.T, file, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(file); string(got) != want {
		t.Errorf("%s is out of date: run go test ./cli/internal/web -update", file)
	}
}

// The bundle is committed, so that go install needs nothing else.
func TestTheBundleIsOfTheSource(t *testing.T) {
	licence, err := os.ReadFile("third_party/preact/LICENSE")
	if err != nil {
		t.Fatal(err)
	}
	banner := "/* Generated from ../src. DO NOT EDIT. It includes Preact:\n\n" + string(licence) + "*/"
	built := esbuild.Build(esbuild.BuildOptions{
		EntryPoints: []string{"src/main.tsx"}, Bundle: true, Format: esbuild.FormatESModule, Target: esbuild.ES2022,
		MinifyWhitespace: true, MinifySyntax: true, MinifyIdentifiers: true, LineLimit: 500,
		Banner: map[string]string{"js": banner},
		Alias: map[string]string{
			"preact":             "./third_party/preact/preact.mjs",
			"preact/hooks":       "./third_party/preact/hooks.mjs",
			"preact/jsx-runtime": "./third_party/preact/jsxRuntime.mjs",
		},
	})
	if problems := append(built.Errors, built.Warnings...); len(problems) > 0 {
		t.Fatal(esbuild.FormatMessages(problems, esbuild.FormatMessagesOptions{}))
	}
	requireCurrent(t, "static/console.js", string(built.OutputFiles[0].Contents))
}

func TestTheConsolesTypesAreThoseOfTheAPI(t *testing.T) {
	document := describe("")
	types := &typeScript{schemas: document.Components.Schemas, declared: map[string]string{}}
	text := "// Generated from the OpenAPI document. DO NOT EDIT.\n\nexport interface Queries {\n"
	for _, name := range strings.Fields("faults.brief job map moment panel search status steps timeline whatif") {
		operation, request := document.Paths[apiPath+name].Get, ""
		for _, p := range operation.Parameters {
			request += " " + types.field(p.Name, p.Required, p.Schema)
		}
		result := types.of(operation.Responses["200"].Content["application/json"].Schema)
		text += fmt.Sprintf("  %q: { request: {%s }; result: %s };\n", name, request, result)
	}
	text += "}\n"
	for _, name := range slices.Sorted(maps.Keys(types.declared)) {
		text += fmt.Sprintf("\nexport interface %s {\n%s}\n", name, types.declared[name])
	}
	requireCurrent(t, "src/api.ts", text)
}

// typeScript spells schemas as types, and collects the named ones.
type typeScript struct {
	schemas  huma.Registry
	declared map[string]string
}

func (ts *typeScript) field(name string, required bool, schema *huma.Schema) string {
	if !required {
		name += "?"
	}
	return name + ": " + ts.of(schema) + ";"
}

func (ts *typeScript) of(schema *huma.Schema) string {
	switch {
	case schema.Ref != "":
		name, object := path.Base(schema.Ref), ts.schemas.SchemaFromRef(schema.Ref)
		if _, known := ts.declared[name]; !known {
			fields := ""
			for _, field := range slices.Sorted(maps.Keys(object.Properties)) {
				fields += "  " + ts.field(field, slices.Contains(object.Required, field), object.Properties[field]) + "\n"
			}
			ts.declared[name] = fields
		}
		return name
	case schema.Type == huma.TypeArray:
		return ts.of(schema.Items) + "[]"
	case schema.Type == huma.TypeObject:
		return "Record<string, " + ts.of(schema.AdditionalProperties.(*huma.Schema)) + ">"
	case schema.Nullable:
		return ts.of(&huma.Schema{Type: schema.Type}) + " | null"
	case schema.Type == huma.TypeInteger:
		return "number"
	}
	return schema.Type
}
