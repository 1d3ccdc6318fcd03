package events_test

import (
	"fmt"
	"go/types"
	"strings"
	"testing"
)

// Whatever this list has, other programs may come to use. So each new name is a decision.
func TestThePublicNamesAreThoseListed(t *testing.T) {
	var list strings.Builder
	scope := loadEvents(t).Types.Scope()
	for _, name := range scope.Names() {
		if object := scope.Lookup(name); object.Exported() {
			fmt.Fprintln(&list, strings.Join(append([]string{name}, members(object)...), " "))
		}
	}
	requireCurrent(t, "testdata/api.txt", list.String())
}

// members returns a type's exported fields and methods.
func members(object types.Object) (names []string) {
	named, isNamed := types.Unalias(object.Type()).(*types.Named)
	if _, isType := object.(*types.TypeName); !isType || !isNamed {
		return nil
	}
	if fields, isStruct := named.Underlying().(*types.Struct); isStruct {
		for field := range fields.Fields() {
			if field.Exported() {
				names = append(names, "."+field.Name())
			}
		}
	}
	for method := range named.Methods() {
		if method.Exported() {
			names = append(names, "."+method.Name()+"()")
		}
	}
	return names
}
