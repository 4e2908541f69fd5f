package faults

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func isPython(file string) bool { return path.Ext(file) == ".py" }

func textFile(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func filesOf(checkout fstest.MapFS) []string { return slices.Sorted(maps.Keys(checkout)) }

func TestKindOf(t *testing.T) {
	const none Kind = ""
	cases := map[string]Kind{
		"shop/cart.py":             Source,
		"shop/prices.json":         Fixture,
		"tests/helpers.py":         Fixture,
		"tests/settings.yml":       Fixture,
		"conftest.py":              Fixture,
		"pyproject.toml":           Configuration,
		"shop/settings.yml":        Configuration,
		".env":                     Configuration,
		"tests/test_cart.py":       none,
		"README.md":                none,
		".github/workflows/ci.yml": none,
		"web/app.js":               none,
	}
	for file, want := range cases {
		got, ok := kindOf(file, isPython)
		if !ok {
			got = none
		}
		if got != want {
			t.Errorf("%s is of the kind %q, want %q", file, got, want)
		}
	}
}

func TestAlter(t *testing.T) {
	cases := map[string]string{" < ": " >= ", " and ": " or ", "True": "False", "9": "10", "name": "namex"}
	for token, want := range cases {
		if got := alter(token); got != want {
			t.Errorf("%q becomes %q, want %q", token, got, want)
		}
	}
}

// The checkout has room for exactly one fault of each kind.
func TestDrawFindsEachFaultOnceAndSkipsWhatItMustNotChange(t *testing.T) {
	const code = "# Returns 1 or 2.\nsame = a == b\n"
	checkout := fstest.MapFS{
		"cart.py":    textFile(code),
		"link.py":    {Data: []byte("cart.py"), Mode: fs.ModeSymlink},
		"prices.csv": textFile("41\n"),
		"blob.bin":   textFile("word\xff"),
		"setup.cfg":  textFile("[flake]\n"),
	}
	want := []Fault{
		{
			Kind: Source, File: "cart.py", Line: 2, Before: " == ", After: " != ",
			Faulty: strings.Replace(code, "==", "!=", 1),
		},
		{Kind: Fixture, File: "prices.csv", Line: 1, Before: "41", After: "42", Faulty: "42\n"},
		{
			Kind: Configuration, File: "setup.cfg", Line: 1, Before: "flake", After: "flakex",
			Faulty: "[flakex]\n",
		},
	}
	files := append(filesOf(checkout), "deleted.py")
	if diff := cmp.Diff(want, Draw(checkout, files, isPython, 3, 1)); diff != "" {
		t.Error(diff)
	}
}

func TestDrawDependsOnTheSeedAndNotOnTheOrderOfFiles(t *testing.T) {
	code := textFile(strings.Repeat("x = 1 + 2\n", 50))
	checkout := fstest.MapFS{"a.py": code, "b.py": code, "c.py": code}
	files := filesOf(checkout)
	first := Draw(checkout, files, isPython, 5, 1)
	if len(first) != 5 {
		t.Fatalf("got %d faults, want 5", len(first))
	}

	slices.Reverse(files)
	if !slices.Equal(first, Draw(checkout, files, isPython, 5, 1)) {
		t.Error("the order of the files matters")
	}
	if slices.Equal(first, Draw(checkout, files, isPython, 5, 2)) {
		t.Error("the seed changes nothing")
	}
}
