package coverage

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// callsForAll reports whether a change calls for all tests. The change must otherwise call for none.
func callsForAll(t *testing.T, r *gittest.Repo, before, change gittest.Files) bool {
	t.Helper()
	base := r.Commit("Start", before)
	r.Write(change)

	repo := testenv.Must(git.Open(t.Context(), r.Dir))(t)
	edits := testenv.Must(EditsFrom(t.Context(), repo, []string{base}, ""))(t)[base]
	if len(edits) == 0 {
		return false
	}
	if !slices.ContainsFunc(edits, func(edit Edit) bool { return edit.Function == Span{} }) {
		t.Errorf("the edits are %v", edits)
	}
	return true
}

func TestAFileThatLooksHarmlessCallsForAllTestsIfTheProviderMayUseIt(t *testing.T) {
	const goStart = "package a\n"
	for _, c := range []struct {
		changed, reader, text string
		want                  bool
	}{
		{"receipt.md", "a.go", goStart + "//go:embed receipt.md\nvar s string", true},
		{"README.md", "a.go", goStart + "//go:embed\t*\nvar s embed.FS", true},
		{"docs/a b/logo.png", "a.go", goStart + "//go:embed x \"all:docs/a b\"\nvar s embed.FS", true},
		{"docs/help.md", "docs/a.go", goStart + "//go:embed *.md\nvar s embed.FS", true},
		{"kit/b_test.go", "a.go", goStart + "//go:embed kit\nvar s embed.FS", true},
		{"b_test.go", "a.go", goStart + `var s = read("b_test.go")`, true},
		{"kit/b_test.go", "a.go", goStart + `var s, _ = os.ReadDir("kit")`, true},
		{"LICENSE", "a.go", goStart + `var s = read("LICENSE")`, true},
		{"help.md", "a.go", goStart + `var s = read(name + ".md")`, true},
		{"help.md", "a.go", goStart + `var s = read(fmt.Sprintf("%s.md", name))`, true},
		{"help.md", "a.go", goStart + `var s, _ = os.ReadDir(folder)`, true},
		{"README.md", "lib.rs", `#![doc = include_str!("README.md")]`, true},
		{"README.md", "a.py", `HERE = os.path.dirname(__file__)`, true},
		{"README.md", "MANIFEST.in", "include *.md", true},
		{"README.md", "Makefile", "install:\n\tcp * $(PREFIX)", true},
		{"README.md", "package.json", `{"files": ["*.{js,md}"]}`, true},
		{"docs/help.rst", "a.js", `read(join("docs", name))`, true},
		{"docs/logo.svg", "CMakeLists.txt", "install(DIRECTORY docs DESTINATION share)", true},
		{"shop/receipt.md", "shop/a.py", "pass", true},
		{"logo.png", "a.c", "int n;", true},
		{".gitignore", "a.py", "pass", true},

		{"README.md", "a.go", goStart + "// See README.md.\n//go:embed receipt.md\nvar s string", false},
		{"README.md", "sub/a.go", goStart + "//go:embed *\nvar s embed.FS", false},
		{"notes/plan.md", "a.go", goStart + `var global = read("receipt.md")`, false},
		{"b_test.go", "a.go", goStart, false},
		{"docs/help.md", "a.c", "/* Area. */ int n = a * b;", false},
		{"CHANGELOG.md", "Makefile", "all:\n\tcc *.c", false},
	} {
		t.Run(c.changed+" in "+c.reader, func(t *testing.T) {
			before := gittest.Files{c.reader: c.text + "\n", c.changed: "old\n"}
			got := callsForAll(t, gittest.New(t), before, gittest.Files{c.changed: "new\n"})
			if got != c.want {
				t.Errorf("with %q, it calls for all: %v", c.text, got)
			}
		})
	}
}

func TestADocumentIsUsedThroughALinkOrWhenItIsAdded(t *testing.T) {
	linked := gittest.New(t)
	err := os.Symlink("README.md", filepath.Join(linked.Dir, "help.md"))
	if err != nil {
		t.Skip("this system makes no symbolic links")
	}
	if !callsForAll(t, linked, gittest.Files{"README.md": "old"}, gittest.Files{"README.md": "new"}) {
		t.Error("the target of a link calls for no test")
	}
	embedding := gittest.Files{"a.go": "package a\n//go:embed *.md\nvar s embed.FS\n"}
	if !callsForAll(t, gittest.New(t), embedding, gittest.Files{"new.md": "new"}) {
		t.Error("a new document that is embedded calls for no test")
	}
}

func TestEditsThatLookHarmlessButAreNot(t *testing.T) {
	const start = "package a\n\n"
	const function = "func f() int {\n\treturn min(1, 2)\n}\n"
	for name, c := range map[string]struct {
		file, before, after string
		others              gittest.Files
	}{
		"C in a comment": {
			file:   "a.go",
			before: start + "// #define N 1\nimport \"C\"\n",
			after:  start + "// #define N 2\nimport \"C\"\n",
		},
		"C that is detached": {
			file:   "a.go",
			before: start + "// #define N 1\nimport \"C\"\n",
			after:  start + "// #define N 1\n\nimport \"C\"\n",
		},
		"a directive that moves": {
			file:   "a.go",
			before: start + "//go:embed x\nvar a string\nvar b string\n",
			after:  start + "var a string\n//go:embed x\nvar b string\n",
		},
		"an old build constraint": {file: "a.go", before: start, after: "// +build linux\n\n" + start},
		"a comment in embedded code": {
			file:   "b.go",
			before: start + "// Old.\n",
			after:  start + "// New.\n",
			others: gittest.Files{"a.go": start + "//go:embed *.go\nvar s embed.FS\n"},
		},
		"a comment in code that is read": {
			file:   "b.py",
			before: "def f():\n    # Old.\n    pass\n",
			after:  "def f():\n    # New.\n    pass\n",
			others: gittest.Files{"a.py": "text = inspect.getsource(b.f)\n"},
		},
		"a function that hides a built-in": {
			file:   "a.go",
			before: start + function,
			after:  start + function + "func min(a, b int) int { return b }\n",
		},
		"an import that registers": {
			file:   "a.go",
			before: start + function,
			after:  start + "import \"image/png\"\n" + function + "func g() { png.Decode(nil) }\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := gittest.Files{c.file: c.before}
			maps.Copy(before, c.others)
			if !callsForAll(t, gittest.New(t), before, gittest.Files{c.file: c.after}) {
				t.Error("it calls for no test")
			}
		})
	}
}
