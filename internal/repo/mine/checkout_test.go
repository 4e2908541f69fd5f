package mine

import (
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/testenv"
)

func TestChainKeepsTheBasesVersionOfEachChangedFile(t *testing.T) {
	r := gittest.New(t)
	base := r.Commit("Start", files{"a.js": "import 'at-base'\n", "same.js": ""})
	first := r.Commit("First", files{"a.js": "import 'at-first'\n", "new.js": ""})
	second := r.Commit("Second", files{"a.js": "import 'at-second'\n"})

	scanner, _ := source.ScannerFor("a.js")
	atBase := graph.NewFile("a.js", scanner.Scan([]byte("import 'at-base'\n")))

	for _, withAncestry := range []bool{false, true} {
		checkout, err := Chain(t.Context(), open(t, r), []string{second, first}, base, withAncestry, &ScanCache{})
		testenv.Check(t, err)
		if len(checkout.Steps) != 2 || checkout.Steps[0].ID != first || checkout.Steps[1].ID != second {
			t.Fatalf("the steps are %+v, want the first commit and then the second", checkout.Steps)
		}
		if hasAncestry := checkout.Steps[0].Ancestry != nil; hasAncestry != withAncestry {
			t.Errorf("a step has an ancestry: %t, want %t", hasAncestry, withAncestry)
		}
		previous := checkout.Previous
		if len(previous) != 2 || previous["new.js"] != nil ||
			!slices.Equal(previous["a.js"].Links.Needs, atBase.Links.Needs) {
			t.Errorf("the previous versions are %+v, want the base's a.js and no new.js", previous)
		}
	}
}

func TestChainNamesAFileThatItCannotScan(t *testing.T) {
	r := gittest.New(t)
	base := r.Commit("Start", files{"a.py": "x = 1\n", "b.py": "y = 1\n"})
	head := r.Commit("Edit", files{"a.py": "x = 2\n"})
	r.RemoveObject("HEAD:b.py")

	_, err := Chain(t.Context(), open(t, r), []string{head}, base, false, &ScanCache{})
	if err == nil || !strings.Contains(err.Error(), `lacks a version of "b.py"`) {
		t.Errorf("got %v, want an error that names b.py", err)
	}
}
