package coverage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

var providerFiles = gittest.Files{
	"README.md":  "Words\n",
	"rates.json": "1\n",
	"a_test.go":  "package a\n",

	"a.go": `package a

const rate = 2

func Tax(n int) int {
	if n < 0 {
		return 0
	}
	return n * rate
}

func Tip(n int) int {
	return n / 10
}

func Unused() int {
	return 7
}
`,

	"b.c": `#define SIZE 4

int area(int n) {
  n++;
  return n * n;
}

int side(int n) {
  return n * SIZE;
}
`,

	"c.py": `LIMIT = 5

def low(n):
    return n < LIMIT

def high(n):
    return n > LIMIT

class Box:
    def size(self):
        return 1

    def name(self):
        return """
a line that starts no block"""
`,
}

// providerProfile covers providerFiles. Each test calls the function that it is named after.
var providerProfile = Profile{
	Measured: Lines{
		"a.go": {{5, 9}, {12, 14}, {16, 18}},
		"b.c":  {{3, 5}, {8, 9}},
		"c.py": {{1, 1}, {3, 4}, {6, 7}, {9, 11}, {13, 14}},
	},
	Tests: map[string]Lines{
		"tax":  {"a.go": {{5, 6}, {9, 9}}},
		"tip":  {"a.go": {{12, 14}}},
		"area": {"b.c": {{3, 5}}},
		"side": {"b.c": {{8, 9}}},
		"size": {"c.py": {{9, 11}, {13, 13}}},
		"low":  {"c.py": {{1, 1}, {3, 4}, {6, 6}}},
	},
}

func TestWhichTestsAChangeCallsFor(t *testing.T) {
	testenv.Program(t, "python3")
	r := gittest.New(t)
	base := r.Commit("Start", providerFiles)
	unknownCommit := strings.Repeat("0", len(base))
	repo := testenv.Must(git.Open(t.Context(), r.Dir))(t)

	const all = "area low side size tax tip"
	for _, c := range []struct{ file, old, replacement, want string }{
		{"a.go", "n / 10", "n / 5", "tip"},
		// The test never ran this line, but an edit stands for its whole function.
		{"a.go", "return 0", "return 1", "tax"},
		{"a.go", "return 7", "return 8", ""},
		{"a.go", "func Tip", "// Tip rounds down.\nfunc Tip", ""},
		{"a.go", "func Tip", "func Added() {}\n\nfunc Tip", ""},
		{"a.go", "func Tip", "func init() {}\n\nfunc Tip", all},
		{"a.go", "rate = 2", "rate = 3", all},
		{"a.go", "Unused()", "Unused(int)", all},
		{"a.go", "return 7", "return (", all},
		{"a.go", "package a", "//go:build linux\n\npackage a", all},
		{"a.go", "package a", "package a\nimport \"image/png\"\nfunc Added() { png.Decode(nil) }", all},
		{"a.go", "func Tip", "func min(a, b int) int { return a }\n\nfunc Tip", all},
		{"b.c", "n * SIZE", "n + SIZE", all},
		{"c.py", "n < LIMIT", "n <= LIMIT", "low"},
		{"c.py", "n > LIMIT", "n >= LIMIT", ""},
		{"c.py", "high(n)", "high(n, m=1)", all},
		{"c.py", "LIMIT = 5", "# cython: cdivision=True\nLIMIT = 5", all},
		{"c.py", "n < LIMIT", "n < LIMIT  # Strictly.", all},
		{"c.py", "return 1\n", "return 2\n", "size"},
		{"c.py", "def high", "def added():\n    pass\n\ndef high", ""},
		{"rates.json", "1", "2", all},
		{"new.go", "", "package a\n", all},
		{"README.md", "Words", "More", ""},
		{"a_test.go", "package a", "package a_test", ""},
	} {
		r.Write(gittest.Files{c.file: strings.Replace(providerFiles[c.file], c.old, c.replacement, 1)})
		edits := testenv.Must(EditsFrom(t.Context(), repo, []string{base, unknownCommit}, ""))(t)
		if len(edits) != 1 {
			t.Errorf("got edits from %d commits, want them only from the one that exists", len(edits))
		}
		tests, _ := providerProfile.Select(edits[base])
		if got := strings.Join(tests, " "); got != c.want {
			t.Errorf("%q for %q in %s selects %q, want %q", c.replacement, c.old, c.file, got, c.want)
		}

		testenv.Check(t, os.Remove(filepath.Join(r.Dir, c.file)))
		r.Write(providerFiles)
	}
}
