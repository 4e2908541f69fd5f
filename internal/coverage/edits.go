package coverage

import (
	"bytes"
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/git"
	"github.com/cisave/cisave/internal/source"
)

// Edits returns what differs between two commits of a provider, less what no user can run.
// Each is widened to its function: a new case or early return changes the way of tests that never ran that line.
func Edits(ctx context.Context, repo *git.Repo, from, to string) ([]Edit, error) {
	deltas, err := repo.Diff(ctx, from, to)
	edits := []Edit{}
	for _, d := range deltas {
		language := source.LanguageOf(d.Path)
		if source.KindOf(d.Path, nil).Harmless() && d.Old.Mode|d.New.Mode == regularFile || strings.HasSuffix(d.Path, "_test.go") {
			continue
		}
		if d.Old.Mode != d.New.Mode || d.Old.Mode&^0o111 != regularFile || language == source.NotCode {
			edits = append(edits, Edit{File: d.Path})
			continue
		}
		own, err := editsOfCode(ctx, repo, d, language)
		if err != nil {
			return nil, err
		}
		for _, edit := range own {
			edit.File = d.Path
			edits = append(edits, edit)
		}
	}
	return edits, err
}

const regularFile = 0o100644

var anything = []Edit{{}}

func editsOfCode(ctx context.Context, repo *git.Repo, d git.Delta, language source.Language) ([]Edit, error) {
	var texts [2][]byte
	if err := repo.ReadBlobs(ctx, []string{d.Old.Blob, d.New.Blob}, func(i int, content []byte) { texts[i] = bytes.Clone(content) }); err != nil {
		return nil, err
	}
	scanner, _ := source.ScannerFor(d.Path)
	if edit := source.EditBetween(scanner.Scan(texts[0]), scanner.Scan(texts[1])); edit == datasets.Comments || edit == datasets.Formatting {
		return nil, nil
	} else if language == source.Go {
		return goEdits(texts[0], texts[1]), nil
	}
	hunks, err := repo.Hunks(ctx, d.Old.Blob, d.New.Blob)
	if len(hunks) == 0 {
		return anything, err
	}
	lines := strings.Split(string(texts[0]), "\n")
	var edits []Edit
	for _, hunk := range hunks {
		block := blockAround(lines, hunk[0])
		if hunk[0] > block[0] && strings.HasPrefix(lines[block[0]-1], "def ") { // Python runs that line on import, and so in every test.
			block[0]++
		}
		edits = append(edits, Edit{Function: block, Lines: hunk})
	}
	return edits, nil
}

// blockAround takes a block to start, as git does, at a line that starts with a letter.
func blockAround(lines []string, line int) Span {
	starts := func(line int) bool {
		text := lines[line-1]
		return text != "" && (text[0] == '_' || text[0] == '$' || (text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z'))
	}
	span := Span{max(1, line), max(1, line)}
	for span[0] > 1 && !starts(span[0]) {
		span[0]--
	}
	for span[1] < len(lines) && !starts(span[1]+1) {
		span[1]++
	}
	return span
}

// goFile parts a file into its functions, and all else that its code depends on.
type goFile struct {
	bodies map[string]string
	spans  map[string]Span
	// shared holds declarations, signatures of methods, init functions and directives. imports holds the plain ones.
	shared, imports []string
}

func parseGo(text []byte) (f goFile, err error) {
	files := token.NewFileSet()
	parsed, err := parser.ParseFile(files, "", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return f, err
	}
	between := func(from, to token.Pos) string {
		return string(text[files.File(from).Offset(from):files.File(from).Offset(to)])
	}
	f = goFile{bodies: map[string]string{}, spans: map[string]Span{}, shared: []string{parsed.Name.Name}}
	for _, spec := range parsed.Imports {
		if spec.Name != nil || spec.Path.Value == `"C"` {
			f.shared = append(f.shared, between(spec.Pos(), spec.End()))
		} else {
			f.imports = append(f.imports, spec.Path.Value)
		}
	}
	for _, group := range parsed.Comments {
		comment := between(group.Pos(), group.End())
		if strings.Contains(comment, "//go:") || strings.Contains(comment, "//line") || slices.Contains(f.shared, `"C"`) {
			f.shared = append(f.shared, comment)
		}
	}
	for _, declaration := range parsed.Decls {
		function, isFunction := declaration.(*ast.FuncDecl)
		if general, isGeneral := declaration.(*ast.GenDecl); isGeneral && general.Tok == token.IMPORT {
			continue
		} else if !isFunction || function.Body == nil || function.Name.Name == "init" {
			f.shared = append(f.shared, between(declaration.Pos(), declaration.End()))
			continue
		}
		signature := between(function.Pos(), function.Body.Pos())
		if function.Recv != nil { // A method can make its type satisfy an interface without ever being called.
			f.shared = append(f.shared, signature)
		}
		f.bodies[signature] = between(function.Body.Pos(), function.End())
		f.spans[signature] = Span{files.Position(function.Pos()).Line, files.Position(function.End()).Line}
	}
	return f, nil
}

// goEdits passes over a new function, which only changed code can call.
func goEdits(oldText, newText []byte) (edits []Edit) {
	before, oldErr := parseGo(oldText)
	after, newErr := parseGo(newText)
	lacks := func(a, b goFile) bool {
		return slices.ContainsFunc(b.imports, func(path string) bool { return !slices.Contains(a.imports, path) })
	}
	// One import in place of another may give unchanged code another meaning.
	if oldErr != nil || newErr != nil || !slices.Equal(before.shared, after.shared) || (lacks(before, after) && lacks(after, before)) {
		return anything
	}
	for _, signature := range slices.Sorted(maps.Keys(before.bodies)) {
		if body, kept := after.bodies[signature]; !kept { // A user may no longer compile, whether or not it ran this.
			return anything
		} else if body != before.bodies[signature] {
			edits = append(edits, Edit{Function: before.spans[signature]})
		}
	}
	return edits
}
