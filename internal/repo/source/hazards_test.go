package source

import (
	"testing"

	"github.com/cisave/cisave/datasets"
)

func TestHazardsDependOnTheFilesPart(t *testing.T) {
	const listsFolders = "import os\nos.listdir('.')\n"
	const hook = "def pytest_configure(config): pass\n"
	for _, c := range []struct {
		file, text string
		want       Hazards
	}{
		{"shop/cart.py", listsFolders, 0},
		{"test_cart.py", listsFolders, Explores},
		{"tests/helper.py", listsFolders, Explores},
		{"conftest.py", listsFolders + hook, Explores | ServesAll},
		{"tests/helper.py", hook, 0},
		{"shop/cart.py", "__import__(name)\n", LoadsCode},
		{"helper.go", "package a\nimport \"testing\"\nvar _ = filepath.Walk\n", Explores},
		{"help.go", "package a\n//go:embed help.txt\nvar help string\n", Embeds},
		{"cart_test.rs", "", LoadsCode | Explores},
		{"src/test/CartTest.kt", "", LoadsCode},
		{"guide.mdx", "", LoadsCode},
		{"guide.md", "", 0},
	} {
		facts := scan(c.file, c.text)
		isTest := KindOf(c.file, facts) == datasets.Test
		if got := HazardsOf(c.file, facts, isTest); got != c.want {
			t.Errorf("%s with %q has hazards %04b, want %04b", c.file, c.text, got, c.want)
		}
	}
}
