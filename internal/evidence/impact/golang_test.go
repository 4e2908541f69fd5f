package impact_test

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
)

var goProject = files{
	"go.mod":      "module m\n",
	"a/a.go":      "package a\n",
	"a/a_test.go": "package a\n",
	"b/b.go":      "package b\n",
	"b/b_test.go": "package b\n",
	"README.md":   "",
}

func TestGoSelection(t *testing.T) {
	checkSelections(t, goProject, []selectionCase{
		{name: "plain import", change: "a/a.go", want: onlyA},
		{name: "document", change: "README.md", want: neither},
		{
			name:   "embedded file",
			with:   files{"a/a.go": "package a\n//go:embed *.md\nvar f embed.FS", "a/x.md": ""},
			change: "a/x.md",
			want:   onlyA,
		},
		{
			name: "embedded file, imported",
			with: files{
				"a/a.go": "package a\n//go:embed x\nvar f embed.FS",
				"a/x/y":  "",
				"b/b.go": "package b\nimport \"m/a\"",
			},
			change: "a/x/y",
			want:   both,
		},
		{
			name:   "testdata",
			with:   files{"a/testdata/x.txt": ""},
			change: "a/testdata/x.txt",
			want:   onlyA,
		},
		{
			name:   "testdata of another",
			with:   files{"a/testdata/x.txt": "", "b/b_test.go": "package b\nvar d = \"../a\""},
			change: "a/testdata/x.txt",
			want:   both,
		},
		{
			name:   "data elsewhere",
			with:   files{"data/x.json": "", "a/a_test.go": "package a\nvar f = \"x.json\""},
			change: "data/x.json",
			want:   both,
		},
		{
			name:   "test builds a program",
			with:   files{"b/b_test.go": "package b\nimport \"os/exec\""},
			change: "a/a.go",
			want:   both,
		},
		{
			name:   "helper walks the tree",
			with:   files{"b/b.go": "package b\nimport \"testing\"\nvar _ = filepath.WalkDir"},
			change: "README.md",
			want:   onlyB,
		},
		{
			name:   "product starts programs",
			with:   files{"b/b.go": "package b\nimport \"os/exec\""},
			change: "a/a.go",
			want:   onlyA,
		},
		{
			name:   "assembly",
			with:   files{"a/a.s": ""},
			change: "a/a.s",
			want:   both,
		},
	})
}

func TestAffectedGoCodeWithoutTestsIsCompiled(t *testing.T) {
	project := merged(goProject, files{
		"cmd/uses/main.go":  "package main\nimport \"m/a\"",
		"cmd/other/main.go": "package main\n",
	})
	plan := planAfter(t, project, files{"a/a.go": gittest.Deleted})
	if !slices.Equal(plan.Compile, []string{"cmd/uses"}) || selectionOf(plan) != onlyA {
		t.Errorf("got %+v", plan)
	}
}
