package synthetic

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const shopTax = `package shop

// Tax returns a fifth of a price in cents, rounded to the nearest cent.
func Tax(cents int) int { return (cents + 2) / 5 }
`

var goShopFiles = map[string]string{
	"go.mod": "module shop\n\ngo 1.21\n",
	"tax.go": shopTax,
	"order.go": `package shop

import "strings"

func Total(cents int) int { return cents + Tax(cents) }

func Shipping(grams int) int { return 300 + grams/10 }

func Label(name string) string { return strings.ToUpper(name) }

func InStock(count int) bool { return count > 0 }
`,
	"shop_test.go": `package shop

import "testing"

func check(t *testing.T, got, want any) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTax(t *testing.T)      { check(t, Tax(99), 20) }
func TestTotal(t *testing.T)    { check(t, Total(100), 120) }
func TestShipping(t *testing.T) { check(t, Shipping(500), 350) }
func TestLabel(t *testing.T)    { check(t, Label("tea"), "TEA") }
func TestInStock(t *testing.T)  { check(t, InStock(0), false) }
`,
}

// WriteGoShop makes a repository with a small Go module, whose five tests pass. Its one commit is always the same.
func WriteGoShop(ctx context.Context, dir string) error {
	var script strings.Builder
	script.WriteString("commit refs/heads/main\ncommitter Demo <demo@example.com> 1700000000 +0000\ndata 5\nStart\n")
	for _, path := range slices.Sorted(maps.Keys(goShopFiles)) {
		fmt.Fprintf(&script, "M 644 inline %s\ndata %d\n%s\n", path, len(goShopFiles[path]), goShopFiles[path])
	}
	_, err := importRepository(ctx, dir, script.String())
	return err
}

// BreakGoShop starts a branch, and seeds a fault in a function that two of the tests use.
func BreakGoShop(ctx context.Context, dir string) error {
	if _, err := Git(ctx, dir, "", "switch", "--quiet", "--create", "simpler-tax"); err != nil {
		return err
	}
	broken := strings.Replace(shopTax, "(cents + 2) / 5", "cents / 5", 1)
	return os.WriteFile(filepath.Join(dir, "tax.go"), []byte(broken), 0o666)
}
