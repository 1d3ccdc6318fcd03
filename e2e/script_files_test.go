package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

func replaceInFile(s *script, args []string) error {
	text := s.ReadFile(args[0])
	for pair := range slices.Chunk(args[1:], 2) {
		if !strings.Contains(text, pair[0]) {
			return fmt.Errorf("%s lacks %q", args[0], pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return os.WriteFile(s.MkAbs(args[0]), []byte(text), 0o600)
}
