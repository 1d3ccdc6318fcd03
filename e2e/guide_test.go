package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// The numbers of events, times and the widths of columns differ from run to run.
	varying = regexp.MustCompile(`(?m)event +\d+|^\d+ |\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d(\.\d+)?( [-+]\d\d:\d\d)?| +`)
)

// guide runs the commands in the console blocks of a page of the manual, or of one of its sections.
func (s *script) guide(args []string) error {
	page, err := os.ReadFile(filepath.Join("..", "docs", args[0]))
	if err != nil {
		return err
	}
	text := string(page)
	if len(args) > 1 {
		_, text, _ = strings.Cut(text, "\n## "+args[1]+"\n")
		text, _, _ = strings.Cut(text, "\n## ")
	}
	blocks := consoleBlock.FindAllStringSubmatch(text, -1)
	if len(blocks) == 0 {
		return errors.New("there is no console block")
	}
	for _, block := range blocks {
		for _, example := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(example, "\n")
			if err := s.runExample(command, shown); err != nil {
				return fmt.Errorf("$ %s: %w", command, err)
			}
		}
	}
	return nil
}

// runExample requires the lines that are shown, in their order. A command must fail just if an error is shown.
func (s *script) runExample(command, shown string) error {
	failure := s.Exec("sh", "-c", "exec 2>&1; "+command)
	if (failure != nil) != strings.Contains("\n"+shown, "\nfabricctl: ") {
		return fmt.Errorf("it ends with %v", failure)
	}
	rest := varying.ReplaceAllString(s.ReadFile("stdout"), "")
	for line := range strings.Lines(shown) {
		want := varying.ReplaceAllString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "..."), "")
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			return fmt.Errorf("it does not print %q", line)
		}
	}
	return nil
}
