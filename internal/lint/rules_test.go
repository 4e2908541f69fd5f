package main

import (
	"go/parser"
	"go/token"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestRules(t *testing.T) {
	const header = `package p; import "example.com/m/internal/table"; `
	for _, c := range []struct {
		path, code string
		findings   int
	}{
		{"p.go", `func f() { if err := g(); err != nil {} }`, 0},
		{"p.go", `func f() { if v, found := m[k]; found { use(v) } }`, 0},
		{"p.go", `func f() { if x = 1; y {} }`, 1},
		{"p.go", `func f() { if x := g(); y { use(x) } }`, 1},
		{"p.go", `func f() { if count++; count > 1 {} }`, 1},
		{"p.go", `func f() { switch x := g(); {} }`, 1},
		{"p.go", `func f() { a, b = b, a }`, 0},
		{"p.go", `func f() { a, b, c := g() }`, 0},
		{"p.go", `func f() { a, b, c := 1, 2, 3 }`, 1},
		{"p.go", `func Read(order table.Order) {}`, 1},
		{"p.go", `func Read() { var _ table.Order }`, 0},
		{"p.go", `func (r *reader) Read(order table.Order) {}`, 0},
		{"p.go", `type Options struct { Order []table.Order; kept table.Order }`, 1},
		{"internal/p/p.go", `func Read(order table.Order) {}`, 0},
	} {
		file := testenv.Must(parser.ParseFile(token.NewFileSet(), c.path, header+c.code, 0))(t)
		if got := check(c.path, file); len(got) != c.findings {
			t.Errorf("%s: %s: got %v, want %d findings", c.path, c.code, got, c.findings)
		}
	}
}
