// Package filelist has what the runners whose units are files share: it tells their files by extension, reads their
// lists of tests, and writes paths as arguments.
package filelist

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
)

// Unit implements [runner.Runner.Unit] for a runner that runs the files with some extensions, each by itself.
func Unit(file string, extensions ...string) (name string, runnable bool) {
	if !slices.Contains(extensions, filepath.Ext(file)) {
		return "", false
	}
	return file, true
}

// Arguments takes paths from the repository's root, and returns them as arguments for a command that starts in the
// process's folder. A file that cannot be written on one line is dropped.
func Arguments(process runner.Process, files []string) []string {
	var arguments []string
	for _, file := range files {
		relative, err := filepath.Rel(process.Dir, filepath.Join(process.Root, file))
		if err != nil || strings.ContainsAny(file, "\r\n") {
			continue
		}
		arguments = append(arguments, asArgument(filepath.ToSlash(relative)))
	}
	return arguments
}

// Read implements [runner.Lister]. A line that names a test is a path, or a path followed by "::" and any name.
// The path is absolute or starts from the process's folder, and must be that of an existing file.
func Read(process runner.Process, lines []string) []runner.Candidate {
	candidates := make([]runner.Candidate, len(lines))
	for i, line := range lines {
		candidates[i] = readLine(process, line)
	}
	return candidates
}

func readLine(process runner.Process, line string) runner.Candidate {
	// Such a file gets no unit, so that it counts as unknown, runs and fails.
	if broken, found := brokenFile(process, line); found {
		return runner.Candidate{Argument: asArgument(broken)}
	}

	file, _, _ := strings.Cut(line, runner.CaseSeparator)
	unit := process.FromRoot(file)
	info, err := os.Stat(filepath.Join(process.Root, unit))
	if err != nil || info.IsDir() {
		return runner.Candidate{}
	}
	return runner.Candidate{Argument: asArgument(file), Unit: unit}
}

// brokenFile reads a line of the form "ERROR path - message". pytest names a file that it cannot load only in this way.
func brokenFile(process runner.Process, line string) (file string, found bool) {
	rest, found := strings.CutPrefix(line, "ERROR ")
	if !found {
		return "", false
	}
	file, _, _ = strings.Cut(rest, " - ")
	_, err := os.Stat(filepath.Join(process.Root, process.FromRoot(file)))
	return file, err == nil
}

// asArgument keeps a path from being read as an option, or as a file of options.
func asArgument(file string) string {
	if strings.HasPrefix(file, "-") || strings.HasPrefix(file, "@") {
		return "./" + file
	}
	return file
}
