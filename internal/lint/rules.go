package main

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"
)

// finding is a place that breaks a rule.
type finding struct {
	position token.Pos
	message  string
}

// maxValuesAssigned allows a swap, and a pair such as the two ends of a range.
const maxValuesAssigned = 2

func check(filePath string, file *ast.File) []finding {
	findings := crowdedStatements(file)
	if isPublic(filePath) {
		findings = append(findings, internalTypesInSignatures(file)...)
	}
	return findings
}

// crowdedStatements finds the statements that do more than one thing.
func crowdedStatements(file *ast.File) []finding {
	var findings []finding
	for node := range ast.Preorder(file) {
		switch statement := node.(type) {
		case *ast.IfStmt:
			if statement.Init != nil && !declaresWhatIsTested(statement) {
				findings = append(findings, finding{node.Pos(), "move the statement out of this if"})
			}
		case *ast.SwitchStmt:
			if statement.Init != nil {
				findings = append(findings, finding{node.Pos(), "move the statement out of this switch"})
			}
		case *ast.AssignStmt:
			if len(statement.Rhs) > maxValuesAssigned {
				findings = append(findings, finding{node.Pos(), "assign these values one by one"})
			}
		}
	}
	return findings
}

// declaresWhatIsTested accepts the idioms `if err := f(); err != nil` and `if v, found := m[k]; found`.
func declaresWhatIsTested(statement *ast.IfStmt) bool {
	declaration, isAssignment := statement.Init.(*ast.AssignStmt)
	if !isAssignment || declaration.Tok != token.DEFINE || len(declaration.Rhs) > 1 {
		return false
	}
	for node := range ast.Preorder(statement.Cond) {
		used, isName := node.(*ast.Ident)
		isUsed := func(name ast.Expr) bool { return isNamed(name, used.Name) }
		if isName && slices.ContainsFunc(declaration.Lhs, isUsed) {
			return true
		}
	}
	return false
}

func isNamed(expression ast.Expr, name string) bool {
	identifier, isName := expression.(*ast.Ident)
	return isName && identifier.Name == name
}

// isPublic reports whether another module can import the file's package.
func isPublic(filePath string) bool {
	return !slices.Contains(strings.Split(filePath, "/"), "internal") && !strings.HasSuffix(filePath, "_test.go")
}

// internalTypesInSignatures finds the exported functions and types that another module could not use in full.
func internalTypesInSignatures(file *ast.File) []finding {
	internal := internalImports(file)
	var findings []finding
	for _, signature := range exportedSignatures(file) {
		for node := range ast.Preorder(signature) {
			selector, isSelector := node.(*ast.SelectorExpr)
			isItsPackage := func(name string) bool { return isNamed(selector.X, name) }
			if isSelector && slices.ContainsFunc(internal, isItsPackage) {
				findings = append(findings, finding{node.Pos(), "this public signature has an internal type"})
			}
		}
	}
	return findings
}

// internalImports returns the names by which a file refers to internal packages.
func internalImports(file *ast.File) []string {
	var names []string
	for _, imported := range file.Imports {
		importPath := strings.Trim(imported.Path.Value, `"`)
		switch {
		case !strings.Contains(importPath, "/internal/"):
		case imported.Name != nil:
			names = append(names, imported.Name.Name)
		default:
			names = append(names, path.Base(importPath))
		}
	}
	return names
}

// exportedSignatures returns the type expressions that other packages can see.
func exportedSignatures(file *ast.File) []ast.Expr {
	var signatures []ast.Expr
	ast.Inspect(file, func(node ast.Node) bool {
		switch declared := node.(type) {
		case *ast.FuncDecl:
			if declared.Name.IsExported() && hasExportedReceiver(declared) {
				signatures = append(signatures, declared.Type)
			}
			return false
		case *ast.TypeSpec:
			if declared.Name.IsExported() {
				signatures = append(signatures, exportedParts(declared.Type)...)
			}
			return false
		}
		return true
	})
	return signatures
}

// hasExportedReceiver is also true of a function that is not a method.
func hasExportedReceiver(function *ast.FuncDecl) bool {
	if function.Recv == nil {
		return true
	}
	for node := range ast.Preorder(function.Recv.List[0].Type) {
		if name, isName := node.(*ast.Ident); isName {
			return name.IsExported()
		}
	}
	return false
}

// exportedParts returns the types of a struct's exported and embedded fields, and any other type whole.
func exportedParts(declared ast.Expr) []ast.Expr {
	structure, isStruct := declared.(*ast.StructType)
	if !isStruct {
		return []ast.Expr{declared}
	}
	var parts []ast.Expr
	for _, field := range structure.Fields.List {
		if len(field.Names) == 0 || slices.ContainsFunc(field.Names, (*ast.Ident).IsExported) {
			parts = append(parts, field.Type)
		}
	}
	return parts
}
