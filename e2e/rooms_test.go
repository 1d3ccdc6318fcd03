package e2e

import (
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const modulePath = "github.com/fabricctl/fabricctl/"

const (
	pebblePath     = "github.com/cockroachdb/pebble"
	natsServerPath = "github.com/nats-io/nats-server"
	kongPath       = "github.com/alecthomas/kong"
)

// loadModule returns our packages, each once. With tests, a package includes its own test files.
func loadModule(t *testing.T, mode packages.LoadMode, tests bool) map[string]*packages.Package {
	config := &packages.Config{Mode: mode | packages.NeedName | packages.NeedFiles, Tests: tests}
	loaded := must(packages.Load(config, modulePath+"..."))
	if packages.PrintErrors(loaded) > 0 {
		t.FailNow()
	}
	byName := map[string]*packages.Package{}
	for _, p := range loaded {
		name := strings.TrimPrefix(p.PkgPath, modulePath)
		if other := byName[name]; other == nil || len(p.GoFiles) > len(other.GoFiles) {
			byName[name] = p
		}
	}
	return byName
}

// under says whether a package is one of some folders, or below one.
func under(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

// mayImport has the rooms of ours that each room may import. The others may import all.
var mayImport = map[string][]string{
	"events":    {"events"},
	"projector": {"events", "projector"},
	"router":    {"events", "projector", "router"},
	"hwbridge":  {"events", "projector", "hwbridge"},
}

// brokenImportRule returns the rule that a package breaks by importing another, if any.
func brokenImportRule(name, path string) string {
	room, _, _ := strings.Cut(name, "/")
	imported, ours := strings.CutPrefix(path, modulePath)
	switch {
	case ours && mayImport[room] != nil && !under(imported, mayImport[room]...):
		return "that room is above its own"
	case under(path, pebblePath) && name != "projector/store":
		return "Pebble is for projector/store alone"
	case under(path, natsServerPath) && name != "events/embedded":
		return "the NATS server is for events/embedded alone"
	case room == "hwbridge" && imported == "hwbridge":
		return "the bridge uses its parts, and they do not know it"
	}
	return ""
}

func TestRoomsImportOnlyWhatTheyMay(t *testing.T) {
	module := loadModule(t, packages.NeedImports|packages.NeedDeps, false)
	for name, p := range module {
		for path := range p.Imports {
			if rule := brokenImportRule(name, path); rule != "" {
				t.Errorf("%s imports %s: %s", name, path, rule)
			}
		}
	}
	// These hold through any chain of imports.
	for name, forbidden := range map[string][]string{
		"events":           {pebblePath, natsServerPath, modulePath + "events/stream"},
		"projector/verify": {modulePath + "router"},
		"cli/internal/api": {kongPath},
	} {
		if module[name] == nil {
			t.Errorf("there is no package %s", name)
			continue
		}
		for linked := range packages.Postorder([]*packages.Package{module[name]}) {
			if under(linked.PkgPath, forbidden...) || linked.PkgPath == modulePath+"cli" {
				t.Errorf("%s links %s", name, linked.PkgPath)
			}
		}
	}
}

func TestRoomsKeepTheirPartsSmallAndApart(t *testing.T) {
	module := loadModule(t, packages.LoadSyntax, true)
	t.Run("types are small", func(t *testing.T) {
		for _, name := range slices.Sorted(maps.Keys(module)) {
			requireSmallTypes(t, name, module[name])
		}
	})
	t.Run("the verifier has its own tracer", func(t *testing.T) {
		requireOwnTracer(t, module["projector/fabric"], module["projector/verify"])
	})
}

func requireSmallTypes(t *testing.T, name string, p *packages.Package) {
	const maxMethods, maxFiles = 40, 4
	scope := p.Types.Scope()
	for _, typeName := range scope.Names() {
		declared, isType := scope.Lookup(typeName).(*types.TypeName)
		if !isType || declared.IsAlias() {
			continue
		}
		named := declared.Type().(*types.Named)
		if methods := countOurMethods(named); methods > maxMethods {
			t.Errorf("%s.%s has %d methods, embedded ones too; the limit is %d", name, typeName, methods, maxMethods)
		}
		files := map[string]bool{}
		for method := range named.Methods() {
			files[filepath.Base(p.Fset.Position(method.Pos()).Filename)] = true
		}
		if len(files) > maxFiles {
			spread := slices.Sorted(maps.Keys(files))
			t.Errorf("%s.%s has methods in %v; the limit is %d files", name, typeName, spread, maxFiles)
		}
	}
}

// countOurMethods counts the methods of this module that a type's own package can call on it.
func countOurMethods(named *types.Named) (count int) {
	var receiver types.Type = types.NewPointer(named)
	if types.IsInterface(named) {
		receiver = named
	}
	for selection := range types.NewMethodSet(receiver).Methods() {
		method := selection.Obj()
		ours := method.Pkg() != nil && strings.HasPrefix(method.Pkg().Path(), modulePath)
		if ours && (method.Exported() || method.Pkg() == named.Obj().Pkg()) {
			count++
		}
	}
	return count
}

// requireOwnTracer keeps the verifier from the tracer and the graph search that the engines use. It shares their
// package for the topology and the LFTs, so this goes by the file that declares each name.
func requireOwnTracer(t *testing.T, fabric, verify *packages.Package) {
	shared := []string{"trace.go", "search.go"}
	for _, file := range shared {
		if !slices.ContainsFunc(fabric.GoFiles, func(path string) bool { return filepath.Base(path) == file }) {
			t.Errorf("package fabric has no %s: say here where its tracer and its search are", file)
		}
	}
	for ident, object := range verify.TypesInfo.Uses {
		used, declared := verify.Fset.Position(ident.Pos()), verify.Fset.Position(object.Pos())
		inFabric := object.Pkg() != nil && object.Pkg().Path() == fabric.PkgPath
		inTest := strings.HasSuffix(used.Filename, "_test.go")
		if inFabric && !inTest && slices.Contains(shared, filepath.Base(declared.Filename)) {
			t.Errorf("%s uses fabric's %s", used, object.Name())
		}
	}
}
