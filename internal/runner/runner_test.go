package runner

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestDetect(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./...": "go 2", "/usr/bin/go test": "go 2", "go vet": "", "cargo test": "",
		"pytest -q": "pytest 1", "python3.12 -X dev -m pytest": "pytest 5", "uv run --frozen pytest": "pytest 4", "coverage run -m pytest": "pytest 4",
		"python -I -m pytest": "", "docker run image pytest": "", "pytest-watch": "", "tox -- pytest": "",
		"npx jest": "jest 2", "pnpm exec jest": "jest 3", "node --experimental-vm-modules node_modules/.bin/jest": "jest 3", "npm test": "",
		"bundle exec rspec": "rspec 3", "bin/rspec": "rspec 1", "./mvnw verify": "maven 1", `.\gradlew.bat check`: "gradle 1",
	} {
		got := ""
		if r, words := DetectDefinition(strings.Fields(command)); r != nil {
			got = fmt.Sprint(r.Name(), " ", words)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestGoPackagesAreToldFromFlags(t *testing.T) {
	for args, want := range map[string]string{
		"./...": "./...", "-run TestA -race ./a ./b -v": "./a ./b", "-C sub -tags x ./... -update golden": "./...", "-count=1 -timeout 5m": "",
		"-update golden ./...": "", "./a -args ./b": "./a", "--short -test.run X ./a -v extra": "./a", "-run": "",
	} {
		c := parseGo(strings.Fields(args))
		if strings.Join(c.packages, " ") != want || strings.Join(slices.Concat(c.before, c.packages, c.after), " ") != args {
			t.Errorf("%s: got %+v", args, c)
		}
	}
}

// Trap 17.
func TestBatchesFitACommandLine(t *testing.T) {
	var packages []string
	for i := range 50000 {
		packages = append(packages, fmt.Sprint("example.invalid/a/long/import/path/", i))
	}
	batches := inBatches(packages)
	if !slices.Equal(slices.Concat(batches...), packages) || slices.ContainsFunc(batches, func(batch []string) bool { return len(strings.Join(batch, " ")) > 128<<10 }) {
		t.Errorf("got %d batches", len(batches))
	}
}

func TestLinesAreJoinedAcrossWrites(t *testing.T) {
	want := []string{"ok  \tp\t0.1s\n", "\n", "FAIL\tq [build failed]\n"}
	var got []string
	writer := lineWriter{read: func(line []byte) { got = append(got, string(line)) }}
	for chunk := range slices.Chunk([]byte(strings.Join(want, "")), 7) {
		testenv.Must(writer.Write(chunk))(t)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// Trap 15.
func TestAnEmptyInputIsNoEmptySelection(t *testing.T) {
	p := Process{Root: t.TempDir()}
	p.Dir = p.Root
	for _, lines := range [][]string{nil, {"no tests ran in 0.01s", "gone.py::test"}} {
		if _, err := Include(pytest, p, Selection{Unknown: true}, lines); !errors.Is(err, ErrNoCandidates) {
			t.Errorf("%q: got %v", lines, err)
		}
	}
}

func TestNoCandidateIsDroppedInSilence(t *testing.T) {
	p := Process{Root: testenv.Must(filepath.EvalSymlinks(filepath.Dir(testenv.WriteFile(t, "test_a.py", ""))))(t)}
	p.Dir = p.Root
	selection := Selection{Skip: []string{"test_a.py"}, Unknown: true}
	if items, err := Include(pytest, p, selection, []string{"test_a.py:1: in <module>", "ERROR test_a.py - ImportError: a::b"}); err != nil || !slices.Equal(items, []string{"test_a.py"}) {
		t.Errorf("got %q and %v", items, err)
	}
	if items, err := Include(pytest, p, selection, []string{"test_a.py::test", "elsewhere/test_b.py::test"}); err == nil {
		t.Errorf("got %q", items)
	}
}

func FuzzGoArguments(f *testing.F) {
	f.Add("-run X ./... -args -v")
	f.Fuzz(func(t *testing.T, text string) {
		args := strings.Split(text, " ")
		if c := parseGo(args); !slices.Equal(slices.Concat(c.before, c.packages, c.after), args) {
			t.Errorf("got %+v", c)
		}
	})
}
