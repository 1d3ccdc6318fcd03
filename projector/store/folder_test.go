package store

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
)

func TestFewOfManyTablesStayOpen(t *testing.T) {
	const tables = 3 * maxOpenFiles
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(256))                                   // as on a large host
	f := &folder{path: t.TempDir(), log: slog.New(slog.DiscardHandler), borrowed: true} // so they are not merged
	db, err := pebble.Open(f.path, f.options())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for i := range tables {
		key := fmt.Append(nil, i)
		if err := db.Set(key, key, pebble.NoSync); err != nil {
			t.Fatal(err)
		}
		if err := db.Flush(); err != nil {
			t.Fatal(err)
		}
		_, value, err := db.Get(key)
		if err != nil {
			t.Fatal(err)
		}
		value.Close()
	}
	open := 0
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if name, _ := os.Readlink(link); strings.HasPrefix(name, f.path) && strings.HasSuffix(name, ".sst") {
			open++
		}
	}
	if open == 0 || open > maxOpenFiles {
		t.Errorf("%d of %d tables are open", open, tables)
	}
}
