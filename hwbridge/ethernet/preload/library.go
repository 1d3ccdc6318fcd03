// Package preload steers the connections of programs that know nothing of us. It has the source of the library that
// they preload, and that library's other end in the host's bridge.
package preload

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events/files"
)

const libraryName = "libfabricctl-roce.so"

//go:embed c/*.c c/*.h c/exports.map
var source embed.FS

// The library needs -O2 for its tail calls. Large files would bring in fcntl64, which is newer than glibc 2.17.
var compilerArguments = []string{
	"-std=gnu11", "-O2", "-U_FILE_OFFSET_BITS", "-fstack-protector-strong", "-fPIC", "-fvisibility=hidden", "-shared",
	"-s", "-Wl,--version-script=exports.map,-z,relro,-z,now", "-o", libraryName, "bridge.c", "symbols.c", "verbs.c",
}

// ErrNoLibrary says that the library was neither installed nor built.
var ErrNoLibrary = errors.New("there is no " + libraryName + ": run `fabricctl roce library`")

// FindLibrary returns the path of the library that came in this program's archive or package, or else of the one at
// CachedLibrary.
func FindLibrary() (string, error) {
	var paths []string
	program, err := os.Executable()
	if err == nil {
		folder := filepath.Dir(program)
		paths = []string{filepath.Join(folder, libraryName), filepath.Join(folder, "../lib/fabricctl", libraryName)}
	}
	cached, err := CachedLibrary()
	if err == nil {
		paths = append(paths, cached)
	}
	for _, path := range paths {
		about, err := os.Stat(path)
		if err == nil && about.Mode().IsRegular() {
			return path, nil
		}
	}
	return "", ErrNoLibrary
}

// CachedLibrary returns where this user's build belongs. Machines and versions may share a home, so the path tells
// the architecture and the source.
func CachedLibrary() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	names, _ := fs.Glob(source, "c/*") // the pattern is valid
	for _, name := range names {
		text, _ := source.ReadFile(name) // it is embedded
		sum.Write(text)
	}
	build := fmt.Sprintf("roce-%s-%.4x", runtime.GOARCH, sum.Sum(nil))
	return filepath.Join(cache, "fabricctl", build, libraryName), nil
}

// BuildLibrary compiles the library with $CC, or cc. It replaces the file whole, since programs may have it loaded.
func BuildLibrary(ctx context.Context, path string) error {
	folder, remove, err := files.TempDir()
	if err != nil {
		return err
	}
	defer remove()
	if err := os.CopyFS(folder, source); err != nil {
		return err
	}
	words := slices.Concat(strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc")), compilerArguments)
	compiler := exec.CommandContext(ctx, words[0], words[1:]...)
	compiler.Dir = filepath.Join(folder, "c")
	said, err := compiler.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("there is no C compiler called %s: install gcc, or name another in CC", words[0])
	}
	if err != nil {
		return fmt.Errorf("compile %s: %w\n%s", libraryName, err, said)
	}
	built, err := os.ReadFile(filepath.Join(compiler.Dir, libraryName))
	if err != nil {
		return err
	}
	return files.WriteBytes(path, files.Public, built)
}
