package source

import (
	"strings"

	"github.com/cisave/cisave/datasets"
)

// Facts is what one version of a file says. It does not depend on the folder,
// so a blob is scanned once however often it moves.
type Facts struct {
	// CodeLines counts the lines that hold more than comments and white space.
	CodeLines int
	TestCases int
	// Module is the name that a manifest, such as go.mod or package.json, declares.
	Module string

	provides      []Key
	needs         []Key
	relativeNeeds []relativeNeed
	symbols       []Key

	// These are digests of the text: without meaningless white space, without
	// comments as well, and with the project's version number masked.
	withoutFormatting digest
	withoutComments   digest
	withoutVersion    digest
}

// relativeNeed is a need whose name is a path from the file's own folder.
type relativeNeed struct {
	namespace namespace
	path      string
}

func (f *Facts) need(space namespace, name string) {
	f.needs = append(f.needs, space.key(name))
}

func (f *Facts) provide(space namespace, name string) {
	f.provides = append(f.provides, space.key(name))
}

// needRelative copies the path, which would otherwise keep the whole text in memory.
func (f *Facts) needRelative(space namespace, path string) {
	f.relativeNeeds = append(f.relativeNeeds, relativeNeed{namespace: space, path: strings.Clone(path)})
}

// declare adds a class or test method to the file's symbols.
func (f *Facts) declare(symbol string) {
	f.symbols = append(f.symbols, SymbolKey(symbol))
}

// Symbols returns the [SymbolKey] of each class and test method that the file declares.
// They lead from the name of a failed test in a build log to its file.
func (f *Facts) Symbols() []Key { return f.symbols }

// EditBetween says how two versions of a file differ. Either may be nil.
// Both must come from [Scanner.ScanToCompare] in this process, since each process has its own digests.
func EditBetween(before, after *Facts) datasets.Edit {
	switch {
	case before == nil || after == nil:
		return datasets.Content
	case before.withoutFormatting.matches(after.withoutFormatting):
		return datasets.Formatting
	case before.withoutComments.matches(after.withoutComments):
		return datasets.Comments
	case before.withoutVersion.matches(after.withoutVersion):
		return datasets.Version
	}
	return datasets.Content
}
