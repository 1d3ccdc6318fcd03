package events_test

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/fabricctl/fabricctl/events"
)

var update = flag.Bool("update", false, "write docs/events.md and testdata/api.txt from the source")

func loadEvents(t *testing.T) *packages.Package {
	loaded := ok(packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "."))
	if packages.PrintErrors(loaded) > 0 {
		t.FailNow()
	}
	return loaded[0]
}

func requireCurrent(t *testing.T, path, want string) {
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if string(ok(os.ReadFile(path))) != want {
		t.Errorf("%s does not match the source: run `go test ./events -update`, and review the difference", path)
	}
}

const introduction = `# Event reference

<!-- Generated from package events by: go test ./events -update -->

Each event is published on ` + "`fabric.NAME.AUTHOR.KIND`" + `, where NAME is the fabric's. A field that is zero or
empty may be absent. Readers should pass over kinds and fields that they do not know. The types have the names that
they have in the Go package ` + "`events`" + `.

| kind | authors | type |
|---|---|---|
`

func TestTheEventReferenceIsCurrent(t *testing.T) {
	r := newReference(t, loadEvents(t))
	r.page.WriteString(introduction)
	r.link("Event")
	for _, kind := range r.constants["Kind"] {
		probe := events.Event{Data: []byte("{}")}
		probe.Kind = events.Kind(strings.Trim(kind.value, `"`))
		err := probe.Decode()
		if err != nil || probe.Body == nil || probe.Body.Kind() != probe.Kind || kind.comment == "" {
			t.Fatalf("kind %s needs a type that Decode knows, and its authors in a comment", kind.value)
		}
		body := reflect.TypeOf(probe.Body).Elem().Name()
		fmt.Fprintf(&r.page, "| `%s` | %s | %s |\n", probe.Kind, kind.comment, r.link(body))
	}
	r.page.WriteString("\n## Events\n")
	bodies := len(r.linked)
	for i := 0; i < len(r.linked); i++ { // describing a type links those of its fields
		if i == bodies {
			r.page.WriteString("\n## Objects within events\n")
		}
		r.describeObject(r.linked[i])
	}
	r.page.WriteString("\n## Values\n\n| type | in JSON | meaning |\n|---|---|---|\n")
	for _, name := range slices.Sorted(slices.Values(r.values)) {
		r.describeValue(name)
	}
	requireCurrent(t, "../docs/events.md", r.page.String())
}

// A reference is the page in the making, and what the source says of each type.
type reference struct {
	t         *testing.T
	pkg       *packages.Package
	specs     map[string]*ast.TypeSpec
	docs      map[string]string
	constants map[string][]constant // by type

	page           strings.Builder
	linked, values []string // the struct types and the other types that the page names
}

type constant struct{ value, comment string }

func newReference(t *testing.T, pkg *packages.Package) *reference {
	r := &reference{t: t, pkg: pkg}
	r.specs, r.docs, r.constants = map[string]*ast.TypeSpec{}, map[string]string{}, map[string][]constant{}
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok {
				r.index(decl)
			}
		}
	}
	return r
}

func (r *reference) index(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			r.specs[spec.Name.Name], r.docs[spec.Name.Name] = spec, oneLine(decl.Doc)
		case *ast.ValueSpec:
			c, _ := r.pkg.TypesInfo.Defs[spec.Names[0]].(*types.Const)
			if decl.Tok == token.CONST && decl.Lparen.IsValid() && c.Exported() {
				of := types.TypeString(c.Type(), func(*types.Package) string { return "" })
				r.constants[of] = append(r.constants[of], constant{c.Val().String(), oneLine(spec.Comment)})
			}
		}
	}
}

func oneLine(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

// link names one of our types, and notes that the page must describe it.
func (r *reference) link(name string) string {
	list, text := &r.values, name
	if _, isStruct := r.specs[name].Type.(*ast.StructType); isStruct {
		list, text = &r.linked, fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name))
	}
	if slices.Contains(*list, name) {
		return text
	}
	*list = append(*list, name)
	if _, isList := r.specs[name].Type.(*ast.ArrayType); isList && marshalled[name] == "" {
		r.typeName(r.specs[name].Type) // links the type of its items
	}
	return text
}

var inJSON = map[string]string{
	"bool": "boolean", "string": "string", "[]byte": "base64", "json.RawMessage": "object",
	"int": "number", "int64": "number", "uint8": "number", "uint16": "number", "uint32": "number", "uint64": "number",
	"time.Time": "RFC 3339 time", "time.Duration": "nanoseconds", "netip.Addr": "IP address", "netip.Prefix": "CIDR",
	"wire.Seq": "number", "wire.Sum": "string", "wire.Kind": "string", "wire.Author": "string",
}

func (r *reference) typeName(expr ast.Expr) string {
	source := types.ExprString(expr)
	if name, known := inJSON[source]; known {
		return name
	}
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return r.typeName(expr.X)
	case *ast.MapType:
		return r.typeName(expr.Value) + " by " + r.typeName(expr.Key)
	case *ast.ArrayType:
		if expr.Len != nil {
			return types.ExprString(expr.Len) + " × " + r.typeName(expr.Elt)
		}
		return "list of " + r.typeName(expr.Elt)
	}
	if r.specs[source] == nil {
		r.t.Fatalf("add %s to inJSON", source)
	}
	return r.link(source)
}

// fields returns a struct's JSON fields, with those of the structs that it embeds.
func (r *reference) fields(name string) (fields []*ast.Field) {
	for _, field := range r.specs[name].Type.(*ast.StructType).Fields.List {
		if field.Names == nil {
			fields = append(fields, r.fields(types.ExprString(field.Type))...)
		} else if jsonName(field) != "-" {
			fields = append(fields, field)
		}
	}
	return fields
}

func jsonName(field *ast.Field) string {
	tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
	name, _, _ := strings.Cut(tag.Get("json"), ",")
	return name
}

// goName matches a word that may be the Go name of a field. An acronym is left alone.
var goName = regexp.MustCompile(` [A-Z][a-z]\w*`)

func (r *reference) describeObject(name string) {
	fields := r.fields(name)
	spelling := map[string]string{}
	for _, field := range fields {
		spelling[" "+field.Names[0].Name] = " `" + jsonName(field) + "`"
	}
	respell := func(text string) string {
		return goName.ReplaceAllStringFunc(text, func(word string) string { return cmp.Or(spelling[word], word) })
	}
	fmt.Fprintf(&r.page, "\n### %s\n\n%s\n\n", name, respell(r.docs[name]))
	for _, field := range fields {
		comment := strings.TrimPrefix(oneLine(cmp.Or(field.Comment, field.Doc)), field.Names[0].Name+": ")
		if comment == "" {
			r.t.Errorf("%s.%s needs a comment", name, field.Names[0])
		}
		fmt.Fprintf(&r.page, "- `%s` (%s): %s\n", jsonName(field), r.typeName(field.Type), respell(comment))
	}
}

// marshalled has the types whose own methods write their JSON.
var marshalled = map[string]string{
	"GUID": "string", "Prefix": "string", "MGID": "string", "Runs": "base64", "PortMask": "list of number",
}

func (r *reference) describeValue(name string) {
	form := marshalled[name]
	if form == "" {
		form = r.typeName(r.specs[name].Type)
	}
	meaning := r.docs[name]
	for _, c := range r.constants[name] {
		switch {
		case name == "Kind" || name == "Author": // the first table has them
		case c.comment != "":
			meaning += fmt.Sprintf("<br>`%s`: %s", c.value, c.comment)
		case form == "string":
			meaning += fmt.Sprintf("<br>`%s`", c.value)
		}
	}
	fmt.Fprintf(&r.page, "| %s | %s | %s |\n", name, form, meaning)
}
