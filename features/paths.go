package features

import (
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// pathFacts is what follows from a path alone.
type pathFacts struct {
	mark, folderMark Mark
	// words holds the numbers of the distinct words in the path, without its extension.
	words []int
	// extension is in lower case.
	extension string
	// subsystemMark is that of the top-level folder.
	subsystemMark Mark
}

// pathCache describes each path once. A replay meets the same paths in change after change.
type pathCache struct {
	facts       map[string]*pathFacts
	wordNumbers map[string]int
}

func (c *pathCache) describe(file string) *pathFacts {
	if facts := c.facts[file]; facts != nil {
		return facts
	}
	facts := &pathFacts{
		mark:          markOf(file),
		folderMark:    markOf(path.Dir(file)),
		extension:     strings.ToLower(path.Ext(file)),
		subsystemMark: markOf(datasets.Subsystem(file)),
	}
	for word := range tokens(withoutExtension(file)) {
		number, isKnown := c.wordNumbers[word]
		if !isKnown {
			number = len(c.wordNumbers)
			put(&c.wordNumbers, word, number)
		}
		if !slices.Contains(facts.words, number) {
			facts.words = append(facts.words, number)
		}
	}
	put(&c.facts, file, facts)
	return facts
}

// paths returns the cache that a change shares with those that follow from it.
func (c *Change) paths() *pathCache {
	if c.pathCache == nil {
		c.pathCache = &pathCache{}
	}
	return c.pathCache
}

// fileFacts has an entry for each of the change's files.
func (c *Change) fileFacts() []*pathFacts {
	if c.describedFiles == nil {
		c.describedFiles = make([]*pathFacts, len(c.Files))
		for i, file := range c.Files {
			c.describedFiles[i] = c.paths().describe(file.Path)
		}
	}
	return c.describedFiles
}
