package runner

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// lists says how a runner is told about units, for pipelines that call it themselves.
type lists struct {
	// candidate reads a line of the runner's own list of tests. It returns how to ask for that test, or "" if the line is none.
	// It is nil for a runner that cannot list its tests.
	candidate func(p Process, line string, goFolders map[string]string) (item, unit string)
	exclude   func(p Process, units []string) []string
	// nothing is an argument with which the runner runs no test and succeeds. With no arguments, most run them all.
	nothing string
}

var (
	fileLists   = lists{fileCandidate, prefixedPaths(""), "--version"}
	pytestLists = lists{fileCandidate, prefixedPaths("--ignore="), "--collect-only"}
	mavenLists  = lists{nil, ignoringProcess(surefirePatterns), "NothingToRun"}
	gradleLists = lists{nil, ignoringProcess(gradlePatterns), "NothingToRun"}
	goLists     = lists{goCandidate, goImportPaths, "unsafe"} // a package without tests
)

func ignoringProcess(patterns func([]string) []string) func(Process, []string) []string {
	return func(_ Process, units []string) []string { return patterns(units) }
}

// argument keeps a path from being read as an option, or as a file of options.
func argument(file string) string {
	if strings.HasPrefix(file, "-") || strings.HasPrefix(file, "@") {
		return "./" + file
	}
	return file
}

func prefixedPaths(prefix string) func(Process, []string) []string {
	return func(p Process, files []string) (items []string) {
		for _, file := range files {
			// A line break would turn one path into two. Unlisted, the test runs.
			if relative, err := filepath.Rel(p.Dir, filepath.Join(p.Root, file)); err == nil && !strings.ContainsAny(file, "\r\n") {
				items = append(items, prefix+argument(filepath.ToSlash(relative)))
			}
		}
		return items
	}
}

// fileCandidate takes a path, or pytest's path::name, whose names may hold anything.
func fileCandidate(p Process, line string, _ map[string]string) (item, unit string) {
	file, _, _ := strings.Cut(line, "::")
	// A file that pytest cannot collect is named only in its summary. It is unknown, so that it runs, and fails.
	if broken, found := strings.CutPrefix(line, "ERROR "); found {
		broken, _, _ = strings.Cut(broken, " - ")
		if _, err := os.Stat(filepath.Join(p.Root, p.fromRoot(broken))); err == nil {
			return argument(broken), ""
		}
	}
	unit = p.fromRoot(file)
	if info, err := os.Stat(filepath.Join(p.Root, unit)); err != nil || info.IsDir() {
		return "", ""
	}
	return argument(file), unit
}

func goCandidate(p Process, line string, folders map[string]string) (item, unit string) {
	if strings.ContainsAny(line, " \t") || strings.HasPrefix(line, "-") {
		return "", ""
	}
	if folder, known := folders[line]; known {
		return line, folder
	}
	return line, p.fromRoot(line)
}

func goImportPaths(p Process, folders []string) (paths []string) {
	modules := source.Modules{}
	for _, folder := range folders {
		for dir := folder; ; dir = path.Dir(dir) {
			if content, err := os.ReadFile(filepath.Join(p.Root, dir, "go.mod")); err == nil {
				modules[path.Join(dir, "go.mod")] = source.ModuleName(string(content))
			}
			if dir == "." || dir == "/" {
				break
			}
		}
		paths = append(paths, modules.GoImportPath(folder))
	}
	return paths
}

// ListsTests reports whether the runner can list its own tests, which Include needs.
func (r *definition) ListsTests() bool { return r.lists.candidate != nil }

// Exclude returns what the runner must be told to leave out.
func Exclude(runner Runner, p Process, selection Selection) []string {
	r := runner.(*definition)
	return slices.DeleteFunc(r.lists.exclude(p, selection.Skip), func(item string) bool { return item == "" })
}

// ErrNoCandidates tells an empty input from an empty selection.
var ErrNoCandidates = errors.New("the list names no test that exists here; check the command that made it, and the folder")

// Include returns those of the runner's own candidates that the selection runs, in its order.
func Include(runner Runner, p Process, selection Selection, candidates []string) ([]string, error) {
	r := runner.(*definition)
	units := slices.Concat(selection.Run, selection.Skip)
	goFolders := r.goFolders(p, units)
	positions := map[string]int{}
	for i, unit := range units {
		positions[unit] = i
	}
	var items []string
	ranks := map[string]int{}
	unitOf := map[string]string{}
	testCounts := map[string]int{}
	for _, line := range candidates {
		item, unit := r.lists.candidate(p, line, goFolders)
		file, _, namesTest := strings.Cut(line, "::")
		// Dropping such a line would drop a test.
		if item == "" && looksLikeTestFile(file) {
			const text = "the list names %q, which cisave cannot find or place; " +
				"give paths from the folder that the runner starts in"
			return nil, fmt.Errorf(text, file)
		}
		if namesTest {
			testCounts[unit]++
		}
		if _, seen := ranks[item]; item == "" || seen {
			continue
		}
		items = append(items, item)
		unitOf[item] = unit
		ranks[item] = len(units)
		if position, known := positions[unit]; known {
			ranks[item] = position
		}
	}
	items = slices.DeleteFunc(items, func(item string) bool {
		unit := unitOf[item]
		passed, counted := selection.PassedTests[unit]
		hasMoreTests := counted && testCounts[unit] > passed
		isUnknown := ranks[item] == len(units)
		runs := ranks[item] < len(selection.Run) || (isUnknown && selection.Unknown) || hasMoreTests
		return !runs
	})
	if len(ranks) == 0 {
		return nil, ErrNoCandidates
	}
	if selection.Reorder {
		slices.SortStableFunc(items, func(a, b string) int { return ranks[a] - ranks[b] })
	}
	return items, nil
}

func looksLikeTestFile(file string) bool {
	return source.LanguageOf(file).Traced() && !strings.Contains(file, " ") && source.KindOf(file, nil) == datasets.Test
}

// Offered returns those of the selection's files that the runner's own candidates stand for.
func Offered(runner Runner, p Process, selection Selection, candidates []string) map[string]bool {
	r := runner.(*definition)
	goFolders := r.goFolders(p, slices.Concat(selection.Run, selection.Skip))
	units := map[string]bool{}
	for _, line := range candidates {
		_, unit := r.lists.candidate(p, line, goFolders)
		units[unit] = true
	}
	offered := map[string]bool{}
	for file := range selection.Files {
		offered[file] = units[r.unit(file)]
	}
	return offered
}

// goFolders maps the import paths of Go's units to the units. For another runner it is empty.
func (r *definition) goFolders(p Process, units []string) map[string]string {
	folders := map[string]string{}
	if r.language == source.Go {
		for i, importPath := range goImportPaths(p, units) {
			folders[importPath] = units[i]
		}
	}
	return folders
}

// NothingToRun returns the item that stands for an empty list.
func (r *definition) NothingToRun() string { return r.lists.nothing }
