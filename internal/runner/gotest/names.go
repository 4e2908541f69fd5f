package gotest

// This file says what a piece of Go code names, and what else it may do.

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
)

var (
	// sharedState matches the uses of packages through which one test can leave something for another.
	sharedState = regexp.MustCompile(`^(os|flag|log|slog|signal|rand|runtime|debug|expvar|syscall|ioutil)\.|` +
		`\.(Default|Set|Register|Local$)`)
	fileReader = regexp.MustCompile(`^(Open|Read(File|Dir)|Load|Parse(Files|Glob)|Glob|Walk|DirFS|Stat$|Lstat$)`)
	// immutableCalls give values that never change. harmlessCalls cannot fail, and change nothing else.
	immutableCalls = strings.Fields(`errors.New fmt.Errorf fmt.Sprintf reflect.TypeOf reflect.TypeFor
		regexp.MustCompile`)
	harmlessCalls = strings.Fields(`errors.New fmt.Errorf fmt.Sprintf reflect.TypeOf reflect.TypeFor
		make new len string byte rune int int32 int64 uint uint8 uint16 uint32 uint64 float64`)
)

// uses holds sets of texts for [trace.ParseMention], and of the names of imports.
type uses struct {
	file                      *sourceFile
	mentions, writes, imports map[string]bool
}

func (f *sourceFile) usesIn(code ast.Node) uses {
	u := uses{file: f, mentions: map[string]bool{}, writes: map[string]bool{}, imports: map[string]bool{}}
	ast.Inspect(code, u.visit)
	return u
}

func (u uses) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.Ident:
		u.addName(u.mentions, n)
	case *ast.SelectorExpr:
		u.addSelector(n)
		ast.Inspect(n.X, u.visit)
		return false
	case *ast.FuncDecl:
		// A method's name is no use of a function of that name.
		for _, part := range []ast.Node{n.Type, n.Recv, n.Body} {
			if part != (*ast.FieldList)(nil) && part != (*ast.BlockStmt)(nil) {
				ast.Inspect(part, u.visit)
			}
		}
		return false
	case *ast.InterfaceType:
		for _, method := range n.Methods.List {
			for _, name := range method.Names {
				u.addMethod(name)
			}
		}
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			u.addWrite(target)
		}
	case *ast.IncDecStmt:
		u.addWrite(n.X)
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			u.addWrite(n.X)
		}
	}
	return true
}

// isGlobal reports whether a name is declared outside any function, or imported.
func (u uses) isGlobal(name *ast.Ident) bool {
	// The parser may be wrong only about the keys of a struct, which name nothing that matters.
	return name.Name != "_" && (name.Obj == nil || u.file.syntax.Scope.Lookup(name.Name) == name.Obj)
}

func (u uses) addName(set map[string]bool, name *ast.Ident) {
	if !u.isGlobal(name) {
		return
	}
	set[u.file.syntax.Name.Name+"."+name.Name] = true
	if u.file.aliases["."] && name.IsExported() {
		set["."+name.Name] = true
	}
}

func (u uses) addMethod(name *ast.Ident) {
	if !name.IsExported() {
		u.mentions[u.file.syntax.Name.Name+"."+methodName(name.Name)] = true
	}
}

// importedName returns the mention of a selector that may take a name from a package, or "".
func (u uses) importedName(selector *ast.SelectorExpr) string {
	qualifier, isName := selector.X.(*ast.Ident)
	switch {
	case !isName || !u.isGlobal(qualifier) || !selector.Sel.IsExported():
		return ""
	case u.file.aliases[qualifier.Name]:
		// The package's own name is not known, so the name counts in whichever has it.
		return "." + selector.Sel.Name
	default:
		return qualifier.Name + "." + selector.Sel.Name
	}
}

func (u uses) addSelector(selector *ast.SelectorExpr) {
	u.addMethod(selector.Sel)
	name := u.importedName(selector)
	if name == "" {
		return
	}
	u.mentions[name] = true
	if qualifier := rootName(selector).Name; u.file.imports[qualifier] != "" {
		u.imports[qualifier] = true
	}
	if sharedState.MatchString(name) {
		u.mentions[trace.Sharing] = true
	}
	if fileReader.MatchString(selector.Sel.Name) {
		u.mentions[trace.Reading] = true
	}
}

func (u uses) addWrite(target ast.Expr) {
	for ; target != nil; target = operandOf(target) {
		switch t := target.(type) {
		case *ast.Ident:
			u.addName(u.writes, t)
		case *ast.SelectorExpr:
			if name := u.importedName(t); name != "" {
				u.writes[name] = true
				u.mentions[trace.Sharing] = true
			}
		}
	}
}

// operandOf returns the expression from which another takes a part, or nil.
func operandOf(expression ast.Expr) ast.Expr {
	switch e := expression.(type) {
	case *ast.SelectorExpr:
		return e.X
	case *ast.IndexExpr:
		return e.X
	case *ast.IndexListExpr:
		return e.X
	case *ast.StarExpr:
		return e.X
	case *ast.ParenExpr:
		return e.X
	default:
		return nil
	}
}

// rootName returns the name from which an expression takes a part. It is blank if there is none.
func rootName(expression ast.Expr) *ast.Ident {
	for ; expression != nil; expression = operandOf(expression) {
		if name, isName := expression.(*ast.Ident); isName {
			return name
		}
	}
	return ast.NewIdent("_")
}

// dependsOnOrder reports whether a constant's value may depend on its place in a group.
func dependsOnOrder(group *ast.GenDecl) bool {
	for node := range ast.Preorder(group) {
		name, isName := node.(*ast.Ident)
		spec, isSpec := node.(*ast.ValueSpec)
		if (isName && name.Name == "iota") || (isSpec && len(spec.Values) == 0) {
			return true
		}
	}
	return false
}

func calleeOf(call *ast.CallExpr) string {
	callee := call.Fun
	if generic, isGeneric := callee.(*ast.IndexExpr); isGeneric {
		callee = generic.X
	}
	if selector, isSelector := callee.(*ast.SelectorExpr); isSelector {
		return rootName(selector).Name + "." + selector.Sel.Name
	}
	return rootName(callee).Name
}

// mayHaveEffect reports whether working out a variable's first value may panic, or change something else.
func mayHaveEffect(value ast.Expr) bool {
	hasEffect := false
	ast.Inspect(value, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncLit, *ast.ArrayType, *ast.MapType:
			return false
		case *ast.CallExpr:
			if isTypedNil(n) {
				return false
			}
			_, makesSlice := n.Fun.(*ast.ArrayType)
			isHarmless := makesSlice || slices.Contains(harmlessCalls, calleeOf(n))
			hasEffect = hasEffect || !isHarmless
		case *ast.IndexExpr, *ast.SliceExpr, *ast.StarExpr, *ast.TypeAssertExpr:
			hasEffect = true
		}
		return true
	})
	return hasEffect
}

// isTypedNil matches (*T)(nil), with which code checks that a type has some methods.
func isTypedNil(call *ast.CallExpr) bool {
	_, isInParentheses := call.Fun.(*ast.ParenExpr)
	return isInParentheses && len(call.Args) == 1 && rootName(call.Args[0]).Name == "nil"
}

// isImmutable reports whether a variable with a value can change only by being assigned to.
func isImmutable(value ast.Expr) bool {
	switch v := value.(type) {
	case *ast.BasicLit:
		return true
	case *ast.CallExpr:
		return isTypedNil(v) || slices.Contains(immutableCalls, calleeOf(v))
	default:
		return false
	}
}
