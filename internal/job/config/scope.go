package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
)

// Scope holds globs, from the repository's root, for the files that matter to a
// suite. A glob that matches a folder covers all that is in it.
type Scope struct {
	// Inputs is empty if every file is one.
	Inputs []string
	// Ignore holds the files that never matter, even among the inputs.
	Ignore []string
}

func (s Scope) check() error {
	for _, glob := range slices.Concat(s.Inputs, s.Ignore) {
		if !isGlob(glob) {
			const text = "%q is not a glob; write a path from the repository's root, with / and perhaps *, ** or {a,b}"
			return fmt.Errorf(text, glob)
		}
	}
	return nil
}

// isGlob also refuses negations and Windows paths, which would be valid but would not match what the user means.
func isGlob(text string) bool {
	if text == "" || strings.HasPrefix(text, "!") || strings.Contains(text, `\`) {
		return false
	}
	return doublestar.ValidatePattern(text)
}

// matches reports whether a glob matches a file or a folder above it.
func matches(glob, file string) bool {
	glob = strings.TrimPrefix(path.Clean("/"+glob), "/")
	return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(path.Join(glob, "**"), file)
}

func anyMatches(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, file) })
}

// Ignores reports whether the user has said that a file never matters. cisave's own files always matter.
func (s Scope) Ignores(file string) bool {
	return anyMatches(s.Ignore, file) && !infer.IsOwnFile(file)
}

// Holds reports whether a file is among the inputs.
func (s Scope) Holds(file string) bool {
	return !s.Ignores(file) && (len(s.Inputs) == 0 || anyMatches(s.Inputs, file))
}

// Concerns reports whether a change to a file matters to the suite. Besides the inputs, it takes in what a list of
// them easily forgets: pipelines, and the build files at the root.
func (s Scope) Concerns(file *datasets.FileChange) bool {
	isAtRoot := !strings.Contains(file.Path, "/")
	concernsAll := file.Kind == datasets.CIFile || (file.Kind == datasets.BuildFile && isAtRoot)
	return s.Holds(file.Path) || (concernsAll && !s.Ignores(file.Path))
}
