package history

import (
	"slices"
	"strings"
	"testing"
)

func TestHostLists(t *testing.T) {
	for list, want := range map[string]string{
		"gpu[008-011]":         "gpu008 gpu009 gpu010 gpu011",
		"n[9-10,12],login, io": "n9 n10 n12 login io",
		"r[1-2]-n[01-02]x":     "r1-n01x r1-n02x r2-n01x r2-n02x",
		"a\r\nb\r\n":           "a b",
	} {
		if names, err := ExpandHosts(list); err != nil || strings.Join(names, " ") != want {
			t.Errorf("%q is %q (%v)", list, names, err)
		}
	}
	for _, list := range []string{
		"gpu[1-", "gpu1]", "gpu[]", "gpu[5-1]", "gpu[a-c]", "gpu[[1]]", "n[1-999999999]",
		strings.Repeat("n", 300) + "[1-99999]",
	} {
		if names, err := ExpandHosts(list); err == nil {
			t.Errorf("%q was taken for %d names", list, len(names))
		}
	}
}

func FuzzHostLists(f *testing.F) {
	f.Add("r[1-2]-n[08-11,3]x, login\r\nio")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := ExpandHosts(list)
		if err != nil {
			return
		}
		if again, err := ExpandHosts(strings.Join(names, ",")); err != nil || !slices.Equal(again, names) {
			t.Errorf("%q came back as %q, %v", names, again, err)
		}
	})
}
