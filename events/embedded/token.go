package embedded

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/fabricctl/fabricctl/events/files"
)

// TokenPath returns the file with the reader's token for HTTP.
func (d Dir) TokenPath() string { return d.Path(keyFolder, string(Reader)+".token") }

// Token returns the reader's token, and makes one if the directory has none.
func (d Dir) Token() (string, error) {
	const shortest = 20
	text, err := os.ReadFile(d.TokenPath())
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(rand.Text())
		err = files.WriteBytes(d.TokenPath(), files.Private, text)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if err == nil && len(token) < shortest {
		err = fmt.Errorf("%s has fewer than %d characters: delete it to get a new token", d.TokenPath(), shortest)
	}
	return token, err
}
