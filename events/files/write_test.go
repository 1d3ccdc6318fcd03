package files_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/fabricctl/fabricctl/events/files"
)

func TestCreateKeepsAFileThatAppearsMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "archive")
	err := files.Create(path, files.Private, func(io.Writer) error {
		return files.WriteBytes(path, files.Private, []byte("first"))
	})
	if kept, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(kept) != "first" {
		t.Errorf("the file has %q, after %v", kept, err)
	}
}
