package source

import (
	"iter"
	"path"
	"strings"
)

// withoutExtension returns a/b for a/b.c.
func withoutExtension(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// hasFolder reports whether the name of any folder above a file matches.
func hasFolder(file string, matches func(name string) bool) bool {
	for {
		folder, rest, isFolder := strings.Cut(file, "/")
		if !isFolder {
			return false
		}
		if matches(folder) {
			return true
		}
		file = rest
	}
}

// ancestors yields a folder and each one above it, ending with ".".
func ancestors(folder string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(folder) && folder != "." && folder != "/" {
			folder = path.Dir(folder)
		}
	}
}

// tails yields a/b/c, b/c and c.
func tails(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(file) {
			_, rest, hasMore := strings.Cut(file, "/")
			if !hasMore {
				return
			}
			file = rest
		}
	}
}

// globFolder returns the deepest folder that holds all that a pattern matches.
// It returns a pattern without wildcards as it is.
func globFolder(pattern string) string {
	wildcard := strings.IndexAny(pattern, "*?[{")
	if wildcard < 0 {
		return pattern
	}
	return path.Dir(pattern[:wildcard+1])
}
