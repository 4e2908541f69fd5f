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

// goFile parts a file into its functions, and all else that its code depends on.
type goFile struct {
	// bodies and spans are by signature.
	bodies map[string]string
	spans  map[string]Span
	// shared holds what may affect any test: declarations, imports, signatures of methods, init functions and directives.
	shared []string
}

// inertImports are common packages whose import alone changes nothing. Another may register a driver or a format.
var inertImports = strings.Fields(`"bufio" "bytes" "cmp" "context" "errors" "fmt" "io" "iter" "maps" "math" "os"
	"path" "path/filepath" "regexp" "slices" "sort" "strconv" "strings" "sync" "time" "unicode" "unicode/utf8"`)

// goDirective matches a comment that the go command, the compiler or cgo obeys.
var goDirective = regexp.MustCompile(`//(go:|line |export |extern )|/\*line |//\s*\+build`)

func parseGo(text string) (goFile, error) {
	files := token.NewFileSet()
	parsed, err := parser.ParseFile(files, "", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return goFile{}, err
	}
	positions := files.File(parsed.Pos())
	between := func(from, to token.Pos) string { return text[positions.Offset(from):positions.Offset(to)] }
	file := goFile{bodies: map[string]string{}, spans: map[string]Span{}, shared: []string{parsed.Name.Name}}

	usesC := false
	for _, spec := range parsed.Imports {
		usesC = usesC || spec.Path.Value == `"C"`
		if spec.Name != nil || !slices.Contains(inertImports, spec.Path.Value) {
			file.shared = append(file.shared, between(spec.Pos(), spec.End()))
		}
	}
	for _, group := range parsed.Comments {
		comment := between(group.Pos(), group.End())
		if usesC || goDirective.MatchString(comment) {
			// A directive binds to what follows it, so moving one is a change.
			file.shared = append(file.shared, comment+throughNextCode(text[positions.Offset(group.End()):]))
		}
	}
	for _, declaration := range parsed.Decls {
		general, isGeneral := declaration.(*ast.GenDecl)
		if isGeneral && general.Tok == token.IMPORT {
			continue
		}
		function, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || function.Body == nil || function.Name.Name == "init" {
			file.shared = append(file.shared, between(declaration.Pos(), declaration.End()))
			continue
		}
		signature := between(function.Pos(), function.Body.Pos())
		// A method can make its type satisfy an interface without ever being called.
		// A function with a built-in's name, such as min, takes over the calls in unchanged code.
		if function.Recv != nil || types.Universe.Lookup(function.Name.Name) != nil {
			file.shared = append(file.shared, signature)
		}
		file.bodies[signature] = between(function.Body.Pos(), function.End())
		file.spans[signature] = Span{positions.Line(function.Pos()), positions.Line(function.End())}
	}
	return file, nil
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

// goEdits passes over a new function, which only changed code can call.
func goEdits(oldText, newText []byte) []Edit {
	before, oldErr := parseGo(string(oldText))
	after, newErr := parseGo(string(newText))
	if oldErr != nil || newErr != nil || !slices.Equal(before.shared, after.shared) {
		return anything
	}
	var edits []Edit
	for _, signature := range slices.Sorted(maps.Keys(before.bodies)) {
		body, kept := after.bodies[signature]
		if !kept {
			return anything // A user may no longer compile, whether or not it ran this.
		}
		if body != before.bodies[signature] {
			edits = append(edits, Edit{Function: before.spans[signature]})
		}
	}
	return edits
}
