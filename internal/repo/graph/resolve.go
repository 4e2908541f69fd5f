package graph

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// Resolver finds the files behind the test names in a build log.
type Resolver struct {
	byStem, bySymbol map[source.Key][]*datasets.TestFile
}

// Resolver indexes the tests of the current tree.
func (g *Graph) Resolver() Resolver {
	r := Resolver{byStem: map[source.Key][]*datasets.TestFile{}, bySymbol: map[source.Key][]*datasets.TestFile{}}
	for _, n := range g.nodes {
		test := n.file.test
		if test == nil {
			continue
		}
		r.byStem[stemKey(test.Path)] = append(r.byStem[stemKey(test.Path)], test)
		for _, symbol := range n.file.symbols {
			r.bySymbol[symbol] = append(r.bySymbol[symbol], test)
		}
	}
	return r
}

func stemKey(file string) source.Key {
	return source.SymbolKey(strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

var (
	loggedPath = regexp.MustCompile(`^[\w./-]+\.(rb|feature|java|groovy|go|py|[jt]sx?)\b`)
	identifier = regexp.MustCompile(`[A-Za-z_]\w*`)
)

// Resolve returns the one test file that a path, class or method name stands
// for. It returns nil if there is none, or if several fit equally well.
func (r Resolver) Resolve(name string) *datasets.TestFile {
	if file := loggedPath.FindString(name); file != "" {
		file = path.Clean("/" + file)
		var fitting []*datasets.TestFile
		for _, test := range r.byStem[stemKey(file)] {
			if "/"+test.Path == file {
				return test
			}
			if strings.HasSuffix("/"+test.Path, file) || strings.HasSuffix(file, "/"+test.Path) {
				fitting = append(fitting, test)
			}
		}
		return bestFit(fitting, nil)
	}
	// What follows a space is a message, and what follows > a base class.
	if end := strings.IndexAny(name, " \t>["); end >= 0 {
		name = name[:end]
	}
	words := identifier.FindAllString(name, -1)
	lookups := []func(word string) []*datasets.TestFile{
		func(word string) []*datasets.TestFile { return r.byStem[source.SymbolKey(word)] },
		func(word string) []*datasets.TestFile { return r.bySymbol[source.SymbolKey(word)] },
		func(word string) []*datasets.TestFile { // Ruby's describe blocks name the class under test.
			if !strings.Contains(name, "::") || word[0] < 'A' || word[0] > 'Z' {
				return nil
			}
			return slices.Concat(r.byStem[source.SymbolKey(word+"Test")], r.byStem[source.SymbolKey(word+"Spec")])
		},
	}
	for _, lookup := range lookups {
		for _, word := range slices.Backward(words) {
			if candidates := lookup(word); len(candidates) > 0 {
				return bestFit(candidates, words)
			}
		}
	}
	return nil
}

// bestFit prefers the file whose folders match most of a name's packages or modules.
func bestFit(candidates []*datasets.TestFile, words []string) (best *datasets.TestFile) {
	bestScore := -1
	for _, candidate := range candidates {
		score := 0
		for folder := range strings.SplitSeq(path.Dir(candidate.Path), "/") {
			key := source.SymbolKey(folder)
			if slices.ContainsFunc(words, func(word string) bool { return source.SymbolKey(word) == key }) {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = candidate, score
		} else if score == bestScore {
			best = nil
		}
	}
	return best
}
