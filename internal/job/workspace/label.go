package workspace

// This file names a suite for people. A label is stored, so it takes no word of a command that could be a secret.

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/runner/runners"
)

// taskRunners are the programs whose first arguments name a task.
var taskRunners = strings.Fields(`npm yarn pnpm bun deno make just task tox nox rake bundle uv poetry pdm hatch cargo
	dotnet go mix bazel sbt composer swift`)

// taskName matches the likes of "test" and "test:unit".
var taskName = regexp.MustCompile(`^[a-z][a-z:_-]{0,23}$`)

// label returns the likes of "pytest tests/unit", "npm test in web" and "go test ./...".
func (w *Workspace) label() string {
	if len(w.Command) == 0 {
		return LabelIn(w.Folder, "the suite")
	}
	return LabelIn(w.Folder, NameCommand(w.Command, w.Dir))
}

// LabelIn adds to a command's name the folder in which it runs, unless that is the repository's root.
func LabelIn(folder, name string) string {
	if folder != "." {
		name += " in " + folder
	}
	return history.WithoutAddresses(name)
}

// NameCommand returns the runner or the task that a command starts, and the first file or folder that it names.
func NameCommand(command []string, dir string) string {
	const maxTaskWords = 3
	r := runners.Detect(command)
	taken := r.Match(command)
	words := []string{r.Command()}
	if taken == 0 {
		words = []string{filepath.Base(command[0])}
		taken = 1
		for slices.Contains(taskRunners, words[0]) && taken < min(len(command), maxTaskWords) &&
			taskName.MatchString(command[taken]) {
			words = append(words, command[taken])
			taken++
		}
	}

	for _, argument := range command[taken:] {
		path := strings.TrimSuffix(argument, "...")
		if _, err := os.Stat(filepath.Join(dir, path)); err == nil && filepath.IsLocal(path) {
			words = append(words, argument)
			break
		}
	}
	return strings.Join(words, " ")
}
