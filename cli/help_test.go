package cli

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var update = flag.Bool("update", false, "write the generated files again")

var shellWord = regexp.MustCompile(`'[^']*'|\S+`)

// arguments splits a command line as a shell would, and leaves out the program.
func arguments(line string) (args []string) {
	for _, word := range shellWord.FindAllString(line, -1)[1:] {
		args = append(args, strings.Trim(word, "'"))
	}
	return args
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Setenv("FABRICCTL_CONFIG", os.DevNull)
	t.Setenv("FABRICCTL_DATA", t.TempDir())
	all := new(commands).parser().Model.Leaves(true)
	if len(all) != len(examples) {
		t.Errorf("there are %d commands, and examples for %d", len(all), len(examples))
	}
	for _, command := range all {
		var help strings.Builder
		status := Main(t.Context(), strings.Fields("help "+command.Path()), &help, &help)
		if status != 0 || len(exampleLines(command)) == 0 {
			t.Errorf("%s has no example, or its help fails:\n%s", command.Path(), &help)
		}
		for _, example := range exampleLines(command) {
			line, err := new(commands).parser().Parse(arguments(example))
			if err != nil || line.Selected().Path() != command.Path() {
				t.Errorf("%s: %v", example, err)
			}
			if !strings.Contains(help.String(), example+"\n") {
				t.Errorf("the help of %s lacks %s", command.Path(), example)
			}
		}
	}
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	const path = "../docs/commands.md"
	t.Setenv("XDG_STATE_HOME", "~/.local/state")
	want := reference(new(commands).parser().Model)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("%s is stale (%v): run go test ./cli -update", path, err)
	}
}

// reference is the manual's page of commands. A flag that several commands share is explained at the first.
func reference(model *kong.Application) string {
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Written by `go test ./cli -update`. Change the help in cli/ instead. -->\n\n")
	page.WriteString("`fabricctl help COMMAND` prints the same. Every command takes these flags:\n\n")
	for _, global := range model.Flags {
		fmt.Fprintf(&page, "- `%s`: %s\n", global, explained(global.Value))
	}
	group, firstAt := "", map[string]string{}
	for _, command := range model.Leaves(true) {
		if command.ClosestGroup().Title != group {
			group = command.ClosestGroup().Title
			fmt.Fprintf(&page, "\n## %s\n", group)
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\n", command.Path(), command.Help)
		fmt.Fprintf(&page, "```sh\n%s\n```\n", strings.Join(exampleLines(command), "\n"))
		items := referenceItems(command, firstAt)
		if len(items) > 0 {
			fmt.Fprintf(&page, "\n- %s\n", strings.Join(items, "\n- "))
		}
	}
	return page.String()
}

func referenceItems(command *kong.Node, firstAt map[string]string) (items []string) {
	for _, argument := range command.Positional {
		items = append(items, fmt.Sprintf("`%s`: %s", argument.Summary(), explained(argument)))
	}
	var earlier []string
	shared := map[string][]string{}
	for _, own := range command.Flags {
		item := fmt.Sprintf("`%s`: %s", own, explained(own.Value))
		first := firstAt[item]
		if first == "" {
			firstAt[item], items = command.Path(), append(items, item)
			continue
		}
		if shared[first] == nil {
			earlier = append(earlier, first)
		}
		shared[first] = append(shared[first], "`--"+own.Name+"`")
	}
	for _, first := range earlier {
		link := fmt.Sprintf("[%s](#%s)", first, strings.ReplaceAll(first, " ", "-"))
		items = append(items, strings.Join(shared[first], ", ")+": as for "+link+".")
	}
	return items
}

var markdown = strings.NewReplacer("*", `\*`, "<", `\<`)

func explained(value *kong.Value) string {
	text := kong.DefaultHelpValueFormatter(value)
	shown := value.Flag != nil && value.Flag.PlaceHolder == "" || strings.Contains(text, "default")
	if value.HasDefault && !shown {
		text += " The default is " + value.Default + "."
	}
	return markdown.Replace(text)
}
