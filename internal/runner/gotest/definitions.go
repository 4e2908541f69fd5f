package gotest

// This file divides Go source into the definitions of a static trace.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
)

func (goTest) IsSource(file string) bool         { return path.Ext(file) == ".go" }
func (goTest) MayHoldTests(file string) bool     { return isTestFile(file) }
func (goTest) ModuleOf(file string) trace.Symbol { return trace.SymbolOf(path.Base(path.Dir(file))) }

// IsSettings is false even for go.mod, since `go list` shows what that means to each package.
func (goTest) IsSettings(string) bool                   { return false }
func (goTest) Settings(_ string, content []byte) []byte { return content }

func (goTest) Parse(
	_ context.Context, _ runner.Process, _ trace.Installation, contents map[string][]byte,
) (map[string]*trace.Source, error) {
	return runner.ParseEach(contents, parseSource), nil
}

// namesLine matches a file that may expect a call to be on a certain line.
var namesLine = regexp.MustCompile(`\.go:\d`)

// sourceFile is a file while it is being divided.
type sourceFile struct {
	syntax  *ast.File
	lines   *token.File
	content []byte
	tests   []string
	// imports holds the import paths by the names that they are most likely to be used under.
	imports map[string]string
	// aliases holds the names that the file itself gives to imports, and "." if it has an import without a name.
	aliases map[string]bool
	// usedImports holds the keys of imports that some definition uses.
	usedImports map[string]bool
	linesMatter bool

	definitions []trace.Definition
	counts      map[string]int
}

// parseSource returns nil if a file has a syntax error.
func parseSource(name string, content []byte) *trace.Source {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, name, content, parser.ParseComments)
	if err != nil {
		return nil
	}
	f := &sourceFile{
		syntax: syntax, lines: files.File(syntax.Package), content: content,
		imports: map[string]string{}, aliases: map[string]bool{}, usedImports: map[string]bool{},
		counts: map[string]int{},
	}
	if isTestFile(name) {
		f.tests = reports.DescribeGoTestFile(syntax).Tests
		f.linesMatter = namesLine.Match(content)
	}
	f.readImports()
	for _, declaration := range syntax.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			f.addFunction(d)
		case *ast.GenDecl:
			f.addGroup(d)
		}
	}
	f.addHeader()
	return &trace.Source{Module: trace.SymbolOf(syntax.Name.Name), Definitions: f.definitions}
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

func pathOf(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }

func (f *sourceFile) readImports() {
	for _, spec := range f.syntax.Imports {
		importPath := pathOf(spec)
		name := path.Base(majorVersion.ReplaceAllString(importPath, ""))
		if spec.Name != nil {
			name = spec.Name.Name
			f.aliases[name] = true
		}
		f.imports[name] += importPath + " "
	}
}

var fileDirective = regexp.MustCompile(`^//(go:(debug|build|linkname)|line |\s*\+build)`)

// addHeader adds what may matter to all the file's code: its package, directives, and imports that no name leads to.
func (f *sourceFile) addHeader() {
	parts := []string{f.syntax.Name.Name}
	for _, name := range slices.Sorted(maps.Keys(f.imports)) {
		if !f.usedImports[name] {
			parts = append(parts, f.imports[name])
		}
	}
	usesC := f.imports["C"] != ""
	for _, group := range f.syntax.Comments {
		for _, comment := range group.List {
			// A comment is C only if no empty line parts it from the import.
			if usesC {
				parts = append(parts, fmt.Sprint(f.lines.Line(comment.End())-f.lines.Line(f.syntax.Imports[0].Pos())))
			}
			if usesC || fileDirective.MatchString(comment.Text) {
				parts = append(parts, comment.Text)
			}
		}
	}
	header := trace.Definition{Form: trace.Statement, Name: "header", Line: 1, EndLine: 1, Effect: trace.OnLoaders}
	header.Digest = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
	for _, spec := range f.syntax.Imports {
		header.Loads = append(header.Loads, trace.SymbolOf(pathOf(spec)))
	}
	f.definitions = append(f.definitions, header)
}

func (f *sourceFile) addFunction(function *ast.FuncDecl) {
	name := function.Name.Name
	d := trace.Definition{Form: trace.Declaration, Name: name, Binds: []string{name}}
	switch {
	case function.Recv != nil && len(function.Recv.List) > 0:
		owner := rootName(function.Recv.List[0].Type).Name
		d.Name = owner + "." + name
		d.Binds = []string{methodName(name)}
		// Any library that is handed a value may call its exported methods, through an interface or by reflection.
		if function.Name.IsExported() {
			d.Binds = []string{owner}
		}
	case name == "init" || name == "TestMain":
		d = trace.Definition{Form: trace.Statement, Name: name, Effect: trace.OnLoaders}
	case slices.Contains(f.tests, name):
		d.Form = trace.TestDeclaration
	}
	if d.Form == trace.Declaration && function.Body != nil {
		heading := &ast.FuncDecl{Recv: function.Recv, Name: function.Name, Type: function.Type}
		d.Signature = fmt.Sprintf("%.8x", sha256.Sum256(f.tokensOf(heading, false)))
	}
	f.add(d, function, function.Doc)
}

// methodName keeps an unexported method apart from a function of the same name.
func methodName(name string) string { return "(" + name + ")" }

func (f *sourceFile) addGroup(group *ast.GenDecl) {
	if group.Tok == token.CONST && dependsOnOrder(group) {
		var names []string
		for _, spec := range group.Specs {
			names = append(names, namesOf(spec.(*ast.ValueSpec))...)
		}
		first := group.Specs[0].(*ast.ValueSpec).Names[0].Name
		f.add(trace.Definition{Form: trace.Assignment, Name: first, Binds: names}, group, nil)
		return
	}
	for _, spec := range group.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			f.add(trace.Definition{Form: trace.Declaration, Name: s.Name.Name, Binds: []string{s.Name.Name}}, s, nil)
		case *ast.ValueSpec:
			f.addValue(s, group)
		}
	}
}

func (f *sourceFile) addValue(spec *ast.ValueSpec, group *ast.GenDecl) {
	d := trace.Definition{Form: trace.Assignment, Name: spec.Names[0].Name, Binds: namesOf(spec)}
	if group.Tok == token.VAR {
		if slices.ContainsFunc(spec.Values, mayHaveEffect) {
			d.Effect = trace.OnLoaders
		}
		if len(spec.Values) != 1 || !isImmutable(spec.Values[0]) {
			d.Keeps = trace.KeepsGlobally
		}
	}
	// A directive such as go:embed stands above the group if that has no parentheses.
	if spec.Doc == nil {
		f.add(d, spec, group.Doc)
	} else {
		f.add(d, spec, spec.Doc)
	}
}

func namesOf(spec *ast.ValueSpec) []string {
	var names []string
	for _, name := range spec.Names {
		if name.Name != "_" {
			names = append(names, name.Name)
		}
	}
	return names
}

// add completes a definition from its code, and from the directives among the comments above that.
func (f *sourceFile) add(d trace.Definition, code ast.Node, comments *ast.CommentGroup) {
	d.Repeat = f.counts[d.Key()]
	f.counts[trace.DefinitionKey(d.Form, d.Name, 0)]++
	d.Line = f.lines.PositionFor(code.Pos(), false).Line
	d.EndLine = f.lines.PositionFor(code.End(), false).Line
	uses := f.usesIn(code)
	d.Mentions = parseMentions(uses.mentions)
	d.Writes = parseMentions(uses.writes)

	digest := sha256.New()
	// An example's comment holds the output that it must have.
	isExample := d.Form == trace.TestDeclaration && strings.HasPrefix(d.Name, "Example")
	digest.Write(f.tokensOf(code, isExample))
	for _, name := range slices.Sorted(maps.Keys(uses.imports)) {
		f.usedImports[name] = true
		fmt.Fprintln(digest, f.imports[name])
	}
	if comments != nil {
		for _, comment := range comments.List {
			if strings.HasPrefix(comment.Text, "//go:") {
				fmt.Fprintln(digest, comment.Text)
			}
		}
	}
	if f.linesMatter {
		fmt.Fprintln(digest, d.Line, d.EndLine)
	}
	d.Digest = fmt.Sprintf("%.8x", digest.Sum(nil))
	f.definitions = append(f.definitions, d)
}

// tokensOf returns some code without its layout.
func (f *sourceFile) tokensOf(code ast.Node, withComments bool) []byte {
	text := f.content[f.lines.Offset(code.Pos()):f.lines.Offset(code.End())]
	var mode scanner.Mode
	if withComments {
		mode = scanner.ScanComments
	}
	var reader scanner.Scanner
	reader.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, mode)
	tokens := make([]byte, 0, len(text))
	for {
		_, kind, literal := reader.Scan()
		if kind == token.EOF {
			return tokens
		}
		tokens = append(append(tokens, 0, byte(kind)), literal...)
	}
}

func parseMentions(texts map[string]bool) []trace.Mention {
	var mentions []trace.Mention
	for _, text := range slices.Sorted(maps.Keys(texts)) {
		mentions = append(mentions, trace.ParseMention(text))
	}
	return mentions
}
