package graph

import (
	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// File is one version of a path. Graphs and caches share it, so it must not be changed.
//
// A new field also belongs in [FileSnapshot].
type File struct {
	Path     string
	Kind     datasets.FileKind
	Language source.Language
	Links    source.Links

	// test is nil unless the file is a test.
	test *datasets.TestFile

	// These are copied from the file's facts, and are zero if it was not scanned.
	codeLines int
	module    string
	symbols   []source.Key
}

// NewFile describes a version of a path. facts is nil if it was not scanned.
func NewFile(name string, facts *source.Facts) *File {
	kind := source.KindOf(name, facts)
	isTest := kind == datasets.Test
	file := &File{
		Path:     name,
		Kind:     kind,
		Language: source.LanguageOf(name),
		Links:    source.LinksOf(name, facts, isTest),
	}

	testCases := 0
	if facts != nil {
		file.codeLines = facts.CodeLines
		file.module = facts.Module
		file.symbols = facts.Symbols()
		testCases = facts.TestCases
	}
	if isTest {
		file.test = &datasets.TestFile{Path: name, Cases: testCases}
	}
	return file
}

func (f *File) isTest() bool { return f.test != nil }
