package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^a-z0-9 _-]`)
	codeFence       = regexp.MustCompile("(?m)^```")
	// A command ends at a comment, a pipe or a redirection.
	shownCommand = regexp.MustCompile(`(?m)^(?:\$ )?(?:sudo )?(?:go run \./cli/)?(fabricctl [^#|>\n]*)`)
)

// A manualPage is a Markdown file, split into its fenced code blocks and the rest.
type manualPage struct {
	path, prose, code string
}

func readManual(t *testing.T) (pages []manualPage) {
	paths, err := filepath.Glob("../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		page := manualPage{path: path}
		for i, part := range codeFence.Split(string(text), -1) {
			if i%2 == 0 {
				page.prose += part
			} else {
				page.code += part
			}
		}
		pages = append(pages, page)
	}
	return pages
}

// anchors are those that GitHub gives the page's headings.
func (p manualPage) anchors() (anchors []string) {
	for _, heading := range markdownHeading.FindAllStringSubmatch(p.prose, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksResolveAndReachEveryPage(t *testing.T) {
	pages := readManual(t)
	anchors, linked := map[string][]string{}, map[string]bool{"../README.md": true}
	for _, page := range pages {
		anchors[page.path] = page.anchors()
	}
	for _, page := range pages {
		for _, link := range markdownLink.FindAllStringSubmatch(page.prose, -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page.path
			if file != "" {
				target = filepath.Join(filepath.Dir(page.path), file)
				linked[target] = true
			}
			_, err := os.Stat(target)
			if err != nil || anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s: the link to %s leads nowhere", page.path, link[1])
			}
		}
	}
	for _, page := range pages {
		if !linked[page.path] {
			t.Errorf("no page links to %s", page.path)
		}
	}
}

func TestTheManualsCommandsParse(t *testing.T) {
	t.Setenv("FABRICCTL_CONFIG", os.DevNull)
	t.Setenv("FABRICCTL_DATA", t.TempDir())
	found := 0
	for _, page := range readManual(t) {
		if filepath.Base(page.path) == "commands.md" {
			continue // it has the help's examples, which have their own test
		}
		for _, shown := range shownCommand.FindAllStringSubmatch(page.code, -1) {
			found++
			_, err := new(commands).parser().Parse(arguments(shown[1]))
			if err != nil {
				t.Errorf("%s: %s: %v", page.path, shown[1], err)
			}
		}
	}
	if found == 0 {
		t.Error("the manual shows no command")
	}
}
