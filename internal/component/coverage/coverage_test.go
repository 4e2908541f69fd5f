package coverage

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestBothFormatsGiveTheSameProfile(t *testing.T) {
	want := Profile{Measured: Lines{"a.go": {{3, 5}, {9, 9}}}, Tests: map[string]Lines{"TestA": {"a.go": {{3, 5}}}}}
	const lcov = "SF:m/a.go\nFN:3,f\nDA:3,1\nDA:4,7,abc\nDA:5,1\nDA:9,0\nBRDA:4,0,0,-\nLF:4\nend_of_record\nSF:mine/b.go\nDA:1,1\nend_of_record\n"
	for name, text := range map[string]string{
		"TestA.out":  "mode: count\nm/a.go:3.2,4.9 1 12\nm/a.go:4.9,5.3 1 1\nm/a.go:9.1,9.8 1 0\nmine/b.go:1.1,2.2 1 1\n",
		"TestA.info": "TN:\n" + lcov,
		"named.info": "\ufeffTN:TestA\r\n" + strings.NewReplacer("\n", "\r\n", "/", `\`).Replace(lcov),
	} {
		if got := testenv.Must(Read([]string{testenv.WriteFile(t, name, text)}, "m"))(t); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v, want %v", name, got, want)
		}
	}
}

func TestCoverageThatWouldHideLinesIsRefused(t *testing.T) {
	const good = "mode: set\nm/a.go:1.1,2.2 1 1\n"
	for want, texts := range map[string][]string{
		"empty or cut short":     {""},
		"cut short, which":       {"SF:m/a.c\nDA:1,1\n"},
		"line 3":                 {good + "m/a.go:3.1,"},
		"carriage return":        {strings.ReplaceAll(good, "\n", "\r")},
		"line 1":                 {"<coverage/>"},
		`such as "other/a.go"`:   {"mode: set\nother/a.go:1.1,2.2 1 1\n"},
		"would both be the test": {good, good},
	} {
		var files []string
		for _, text := range texts {
			files = append(files, testenv.WriteFile(t, "cover.out", text))
		}
		if _, err := Read(files, "m"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", texts, err, want)
		}
	}
}

func TestWhichTestsAChangeCallsFor(t *testing.T) {
	r := gittest.New(t)
	files := gittest.Files{
		"README.md": "Words\n", "rates.json": "1\n", "a_test.go": "package a\n",
		"a.go": "package a\n\nconst rate = 2\n\nfunc Tax(n int) int {\n\tif n < 0 {\n\t\treturn 0\n\t}\n\treturn n * rate\n}\n\nfunc Tip(n int) int {\n\treturn n / 10\n}\n\nfunc Unused() int {\n\treturn 7\n}\n",
		"b.c":  "#define SIZE 4\n\nint area(int n) {\n  n++;\n  return n * n;\n}\n\nint side(int n) {\n  return n * SIZE;\n}\n",
		"c.py": "LIMIT = 5\n\ndef low(n):\n    return n < LIMIT\n\ndef high(n):\n    return n > LIMIT\n",
	}
	base := r.Commit("Start", files)
	profile := Profile{
		Measured: Lines{"a.go": {{5, 9}, {12, 14}, {16, 18}}, "b.c": {{3, 5}, {8, 9}}, "c.py": {{1, 1}, {3, 4}, {6, 7}}},
		Tests: map[string]Lines{
			"tax": {"a.go": {{5, 6}, {9, 9}}}, "tip": {"a.go": {{12, 14}}}, "area": {"b.c": {{3, 5}}}, "side": {"b.c": {{8, 9}}},
			"low": {"c.py": {{1, 1}, {3, 4}, {6, 6}}},
		},
	}
	const all = "area low side tax tip"
	for _, c := range []struct{ file, old, now, want string }{
		{"a.go", "n / 10", "n / 5", "tip"},
		{"a.go", "return 0", "return 1", "tax"}, // It never ran that line, but the edit might have been to the condition.
		{"a.go", "return 7", "return 8", ""},
		{"a.go", "func Tip", "// Tip rounds down.\nfunc Tip", ""},
		{"a.go", "func Tip", "func Added() {}\n\nfunc Tip", ""},
		{"a.go", "func Tip", "func init() {}\n\nfunc Tip", all},
		{"a.go", "rate = 2", "rate = 3", all},
		{"a.go", "Unused()", "Unused(int)", all},
		{"a.go", "return 7", "return (", all},
		{"a.go", "package a", "//go:build linux\n\npackage a", all},
		{"b.c", "  n++;\n", "", "area"},
		{"b.c", "  n++;\n", "  n++;\n  n++;\n", "area"},
		{"b.c", "n * SIZE", "n + SIZE", "side"},
		{"b.c", "SIZE 4", "SIZE 5", all},
		{"b.c", "}\n\nint side", "}\n#undef SIZE\nint side", all},
		{"c.py", "n < LIMIT", "n <= LIMIT", "low"},
		{"c.py", "n > LIMIT", "n >= LIMIT", ""},
		{"c.py", "high(n)", "high(n, m=1)", "low"},
		{"c.py", "LIMIT = 5", "# cython: cdivision=True\nLIMIT = 5", all},
		{"c.py", "n < LIMIT", "n < LIMIT  # Strictly.", "low"},
		{"rates.json", "1", "2", all},
		{"new.go", "", "package a\n", all},
		{"README.md", "Words", "More", ""},
		{"a_test.go", "package a", "package a_test", ""},
	} {
		r.Write(gittest.Files{c.file: strings.Replace(files[c.file], c.old, c.now, 1)})
		edits := testenv.Must(EditsFrom(t.Context(), testenv.Must(git.Open(t.Context(), r.Dir))(t), []string{base, strings.Repeat("0", 40)}, ""))(t)
		if tests, _ := profile.Select(edits[base]); strings.Join(tests, " ") != c.want || len(edits) != 1 {
			t.Errorf("%q for %q in %s selects %v, want %q", c.now, c.old, c.file, tests, c.want)
		}
		testenv.Check(t, os.Remove(filepath.Join(r.Dir, c.file)))
		r.Write(files)
	}
}
