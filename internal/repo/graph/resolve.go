package graph

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// Resolver finds the files behind the test names in a build log.
type Resolver struct {
	// byStem holds tests by their files' names without the extension, and bySymbol by their classes and methods.
	byStem   testIndex
	bySymbol testIndex
}

// testIndex holds tests by the [source.SymbolKey] of a name.
type testIndex map[source.Key][]*datasets.TestFile

func (index testIndex) find(name string) []*datasets.TestFile { return index[source.SymbolKey(name)] }

// Resolver indexes the tests of the current tree.
func (g *Graph) Resolver() Resolver {
	r := Resolver{byStem: testIndex{}, bySymbol: testIndex{}}
	for _, n := range g.nodes {
		test := n.file.test
		if test == nil {
			continue
		}
		stem := source.SymbolKey(stemOf(test.Path))
		r.byStem[stem] = append(r.byStem[stem], test)
		for _, symbol := range n.file.symbols {
			r.bySymbol[symbol] = append(r.bySymbol[symbol], test)
		}
	}
	return r
}

func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// Resolve returns the one test file that a path, class or method name stands
// for. It returns nil if there is none, or if several fit equally well.
func (r Resolver) Resolve(name string) *datasets.TestFile {
	file := source.LoggedPath(name)
	if file != "" {
		return r.resolvePath(file)
	}
	return r.resolveName(name)
}

// resolvePath allows for a runner that started in a folder above or below the repository's root.
func (r Resolver) resolvePath(file string) *datasets.TestFile {
	logged := path.Clean("/" + file)
	var fitting []*datasets.TestFile
	for _, test := range r.byStem.find(stemOf(logged)) {
		rooted := "/" + test.Path
		if rooted == logged {
			return test
		}
		if strings.HasSuffix(rooted, logged) || strings.HasSuffix(logged, rooted) {
			fitting = append(fitting, test)
		}
	}
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0]
}

var identifier = regexp.MustCompile(`[A-Za-z_]\w*`)

// resolveName tries the words of a name, last first, as files' stems, then as symbols, and then as classes under test.
func (r Resolver) resolveName(name string) *datasets.TestFile {
	// What follows a space is a message, what follows > a base class, and what follows [ a parameter.
	end := strings.IndexAny(name, " \t>[")
	if end >= 0 {
		name = name[:end]
	}

	lookups := []func(word string) []*datasets.TestFile{r.byStem.find, r.bySymbol.find}
	// A name such as Shop::Cart::#total comes from a group of examples that is called after the class under test.
	if strings.Contains(name, "::") {
		lookups = append(lookups, r.testsOfClass)
	}

	words := identifier.FindAllString(name, -1)
	for _, lookup := range lookups {
		for _, word := range slices.Backward(words) {
			candidates := lookup(word)
			if len(candidates) > 0 {
				return bestFit(candidates, words)
			}
		}
	}
	return nil
}

func (r Resolver) testsOfClass(word string) []*datasets.TestFile {
	if !unicode.IsUpper(rune(word[0])) {
		return nil
	}
	return slices.Concat(r.byStem.find(word+"Test"), r.byStem.find(word+"Spec"))
}

// bestFit returns the file with the most folders that are among a name's words, or nil if there is a tie.
func bestFit(candidates []*datasets.TestFile, words []string) *datasets.TestFile {
	isWord := map[source.Key]bool{}
	for _, word := range words {
		isWord[source.SymbolKey(word)] = true
	}

	var best *datasets.TestFile
	bestScore := -1
	for _, candidate := range candidates {
		score := 0
		for folder := range strings.SplitSeq(path.Dir(candidate.Path), "/") {
			if isWord[source.SymbolKey(folder)] {
				score++
			}
		}
		if score > bestScore {
			best = candidate
			bestScore = score
		} else if score == bestScore {
			best = nil
		}
	}
	return best
}
