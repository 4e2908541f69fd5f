package coverage

// This file finds the functions whose bodies have changed, by the definitions that traces use too.

import (
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// inertImports are common packages of Go whose import alone changes nothing. Another may register a driver or a format.
var inertImports = strings.Fields(`bufio bytes cmp context errors fmt io iter maps math os path path/filepath regexp
	slices sort strconv strings sync time unicode unicode/utf8`)

// functionEdits returns an edit for each function whose body has changed, unless anything else has.
func functionEdits(file string, before, after *trace.Source) []Edit {
	if !before.IsParsed() || !after.IsParsed() {
		return mayAffectAnyTest(file)
	}
	old := withoutNotes(before)
	current := slices.DeleteFunc(withoutNotes(after), func(d trace.Definition) bool { return isHarmlessNews(d, old) })
	if len(old) != len(current) {
		return mayAffectAnyTest(file)
	}

	var edits []Edit
	for i := range old {
		was, now := &old[i], &current[i]
		// A user may no longer compile after a change to a signature, whether or not its tests ran the function.
		isAlike := was.Key() == now.Key() && was.Signature == now.Signature && was.Description == now.Description
		switch {
		case !isAlike || !slices.Equal(activeImports(was), activeImports(now)):
			return mayAffectAnyTest(file)
		case was.Digest == now.Digest:
		case hasBody(file, was):
			edits = append(edits, Edit{File: file, Function: linesOf(file, was)})
		default:
			return mayAffectAnyTest(file)
		}
	}
	// Only in Go is it known which comments matter. Elsewhere any tool may obey one.
	if len(edits) == 0 && !isGoFile(file) && len(before.Definitions) == len(after.Definitions) {
		return mayAffectAnyTest(file)
	}
	return edits
}

func isGoFile(file string) bool { return path.Ext(file) == ".go" }

func withoutNotes(source *trace.Source) []trace.Definition {
	isNote := func(d trace.Definition) bool { return d.Form == trace.Note }
	return slices.DeleteFunc(slices.Clone(source.Definitions), isNote)
}

// isHarmlessNews reports whether a definition is new, and only changed code can come to it.
// A method can make its type satisfy an interface, and a function can take over the calls of a built-in.
func isHarmlessNews(d trace.Definition, old []trace.Definition) bool {
	isKnown := func(other trace.Definition) bool {
		isOfIt := func(m trace.Mention) bool { return m.Name == trace.SymbolOf(d.Name) }
		return other.Key() == d.Key() || slices.ContainsFunc(other.Mentions, isOfIt)
	}
	isFunction := d.Form == trace.Declaration && d.Effect == trace.NoEffect && !strings.Contains(d.Name, ".")
	isUnused := isFunction && types.Universe.Lookup(d.Name) == nil
	return (isUnused || d.Form.IsCalled()) && !slices.ContainsFunc(old, isKnown)
}

func activeImports(d *trace.Definition) []trace.Symbol {
	if d.Form.IsCalled() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Loads), func(module trace.Symbol) bool {
		return slices.ContainsFunc(inertImports, func(name string) bool { return trace.SymbolOf(name) == module })
	})
}

// hasBody reports whether coverage shows who has run a definition. In Go, a function is one with its declaration.
func hasBody(file string, d *trace.Definition) bool {
	return d.Form == trace.Function || d.Form == trace.Lambda || (isGoFile(file) && d.Signature != "")
}

func linesOf(file string, function *trace.Definition) Span {
	// Python runs the "def" line on import, and so in every test.
	if path.Ext(file) == ".py" && function.Form == trace.Function && function.EndLine > function.Line {
		return Span{function.Line + 1, function.EndLine}
	}
	return Span{function.Line, function.EndLine}
}
