package source

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// conventions are the names and words to which a language's tools give a meaning.
// Repositories mix languages, so those of all languages are pooled and applied to every file.
//
// Each list is separated by white space. All but versionFiles are in lower case.
type conventions struct {
	// buildNames holds regular expressions, each of which matches the whole name of a build file.
	buildNames      string
	buildExtensions string
	// buildFolders hold build files, and vendorFolders copies of dependencies, which are never scanned.
	buildFolders  string
	vendorFolders string
	// testFolders hold tests or their data, but do not have "test" in their names as a word.
	testFolders string
	// metaNames are files that no build reads.
	metaNames string

	// directiveMarks occur in comments that a tool obeys, so that editing one can change what a build does.
	// A chance match only makes a comment count as code. Each mark has at least two bytes.
	directiveMarks string
	// operandKeywords are the words after which a slash starts a regular expression, and does not divide.
	operandKeywords string

	versionFiles []*versionFile
}

// commonConventions are those of tools that belong to none of the languages.
var commonConventions = conventions{
	buildNames: `cargo\.toml (gnu)?makefile.* cmakelists\.txt justfile build workspace
		dockerfile.* (docker-)?compose.*\.ya?ml \.tool-versions \.gitmodules \.gitattributes`,
	buildExtensions: ".lock .lockfile .mk .cmake .bazel .bzl .csproj .sln .dockerfile",
	buildFolders:    "third_party",
	vendorFolders:   "vendor",
	testFolders:     "e2e snapshots fixture fixtures golden",
	metaNames:       ".gitignore .hgignore .mailmap .git-blame-ignore-revs codeowners funding.yml .all-contributorsrc",
	directiveMarks:  "#! -ignore lint: nosonar pragma @deprecated",
	versionFiles: []*versionFile{
		{names: "Cargo.toml", mask: maskTOMLVersion},
		{names: "VERSION VERSION.txt version.txt", mask: maskBareVersion},
	},
}

// pooledConventions holds the conventions of all languages, ready to be looked up.
type pooledConventions struct {
	buildNames      *regexp.Regexp
	buildExtensions set
	buildFolders    set
	vendorFolders   []string
	testFolders     set
	metaNames       set
	directiveMarks  markIndex
	operandKeywords set
	// versionFiles is indexed by a file's name, or by a star and its extension.
	versionFiles map[string]*versionFile
}

var pooled = poolConventions()

func poolConventions() *pooledConventions {
	all := []conventions{commonConventions}
	for _, language := range languages {
		all = append(all, language.conventions)
	}

	pool := &pooledConventions{
		buildExtensions: set{},
		buildFolders:    set{},
		testFolders:     set{},
		metaNames:       set{},
		operandKeywords: set{},
		versionFiles:    map[string]*versionFile{},
	}
	buildNames := set{}
	for _, own := range all {
		buildNames.add(own.buildNames)
		pool.buildExtensions.add(own.buildExtensions)
		pool.buildFolders.add(own.buildFolders)
		pool.buildFolders.add(own.vendorFolders)
		pool.vendorFolders = append(pool.vendorFolders, strings.Fields(own.vendorFolders)...)
		pool.testFolders.add(own.testFolders)
		pool.metaNames.add(own.metaNames)
		pool.directiveMarks.add(own.directiveMarks)
		pool.operandKeywords.add(own.operandKeywords)
		for _, file := range own.versionFiles {
			for name := range strings.FieldsSeq(file.names) {
				pool.versionFiles[name] = file
			}
		}
	}
	pool.buildNames = matchWhole(slices.Sorted(maps.Keys(buildNames))...)
	return pool
}

// matchWhole returns a regular expression that matches a whole text by any of the patterns.
func matchWhole(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
}

// set is a set of words.
type set map[string]bool

// setOf takes words that are separated by white space, as add does.
func setOf(words string) set {
	s := set{}
	s.add(words)
	return s
}

func (s set) add(words string) {
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
}

// markIndex holds marks by their first byte, so that one pass over a text can look for them all.
type markIndex [256][]string

func (index *markIndex) add(marks string) {
	for mark := range strings.FieldsSeq(marks) {
		index[mark[0]] = append(index[mark[0]], mark)
	}
}

// occursIn reports whether a text has any of the marks, in any case.
func (index *markIndex) occursIn(text string) bool {
	lower := strings.ToLower(text)
	for i := range len(lower) - 1 {
		for _, mark := range index[lower[i]] {
			if mark[1] == lower[i+1] && strings.HasPrefix(lower[i:], mark) {
				return true
			}
		}
	}
	return false
}
