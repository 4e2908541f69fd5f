package coverage

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// goEdits returns an edit for each function of a Go file whose body has changed.
// A new function is no edit, since only changed code can call it.
func goEdits(file, oldText, newText string) []Edit {
	before, oldErr := outlineGo(oldText)
	after, newErr := outlineGo(newText)
	if oldErr != nil || newErr != nil || !slices.Equal(before.shared, after.shared) {
		return mayAffectAnyTest(file)
	}

	var edits []Edit
	for _, signature := range slices.Sorted(maps.Keys(before.functions)) {
		old := before.functions[signature]
		current, kept := after.functions[signature]
		if !kept {
			// A user may no longer compile, whether or not its tests ran this function.
			return mayAffectAnyTest(file)
		}
		if current.body != old.body {
			edits = append(edits, Edit{File: file, Function: old.lines})
		}
	}
	return edits
}

// A goOutline divides a Go file into the bodies of its functions, and all else that its code depends on.
type goOutline struct {
	// functions holds each function by the text of its signature.
	functions map[string]goFunction
	// shared holds the text of all that may affect any test: the package's name, imports, directives,
	// declarations of other things than functions, init functions, and some signatures.
	shared []string

	text      string
	positions *token.File
}

type goFunction struct {
	body  string
	lines Span
}

// inertImports are common packages whose import alone changes nothing. Another may register a driver or a format.
var inertImports = []string{
	"bufio", "bytes", "cmp", "context", "errors", "fmt", "io", "iter", "maps", "math", "os", "path",
	"path/filepath", "regexp", "slices", "sort", "strconv", "strings", "sync", "time", "unicode", "unicode/utf8",
}

// goDirective matches a comment that the go command, the compiler or cgo obeys.
var goDirective = regexp.MustCompile(`//(go:|line |export |extern )|/\*line |//\s*\+build`)

// cgoImport is the path of cgo's pseudo-package, as it is written. In a file that imports it, comments may hold C.
const cgoImport = `"C"`

func outlineGo(text string) (*goOutline, error) {
	files := token.NewFileSet()
	parsed, err := parser.ParseFile(files, "", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}

	o := &goOutline{
		functions: map[string]goFunction{},
		shared:    []string{parsed.Name.Name},
		text:      text,
		positions: files.File(parsed.Pos()),
	}
	o.addImports(parsed)
	o.addDirectives(parsed)
	for _, declaration := range parsed.Decls {
		o.addDeclaration(declaration)
	}
	return o, nil
}

func (o *goOutline) addImports(file *ast.File) {
	for _, spec := range file.Imports {
		path := strings.Trim(spec.Path.Value, `"`)
		if spec.Name != nil || !slices.Contains(inertImports, path) {
			o.shared = append(o.shared, o.textOf(spec))
		}
	}
}

func (o *goOutline) addDirectives(file *ast.File) {
	usesCgo := slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Path.Value == cgoImport
	})
	for _, group := range file.Comments {
		comment := o.textOf(group)
		if usesCgo || goDirective.MatchString(comment) {
			// A directive binds to the code that follows it, so moving one is a change.
			rest := o.text[o.positions.Offset(group.End()):]
			o.shared = append(o.shared, comment+throughNextCode(rest))
		}
	}
}

func (o *goOutline) addDeclaration(declaration ast.Decl) {
	if general, ok := declaration.(*ast.GenDecl); ok && general.Tok == token.IMPORT {
		return
	}
	function, isFunction := declaration.(*ast.FuncDecl)
	if !isFunction || function.Body == nil || function.Name.Name == "init" {
		o.shared = append(o.shared, o.textOf(declaration))
		return
	}

	signature := o.textBetween(function.Pos(), function.Body.Pos())
	// A method can make its type satisfy an interface without ever being called.
	// A function with a built-in's name, such as min, takes over the calls in unchanged code.
	if function.Recv != nil || types.Universe.Lookup(function.Name.Name) != nil {
		o.shared = append(o.shared, signature)
	}
	o.functions[signature] = goFunction{
		body:  o.textOf(function.Body),
		lines: Span{o.positions.Line(function.Pos()), o.positions.Line(function.End())},
	}
}

func (o *goOutline) textOf(node ast.Node) string {
	return o.textBetween(node.Pos(), node.End())
}

func (o *goOutline) textBetween(from, to token.Pos) string {
	return o.text[o.positions.Offset(from):o.positions.Offset(to)]
}

// throughNextCode returns a text up to the end of its first line that is neither blank nor a comment.
func throughNextCode(text string) string {
	length := 0
	for line := range strings.Lines(text) {
		length += len(line)
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "//") {
			break
		}
	}
	return text[:length]
}
