package gotest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
	"github.com/cisave/cisave/internal/testenv"
)

// newModule returns a module with tests in the packages a, b and c, and none in the package tool.
func newModule(t *testing.T) *runnertest.Project {
	return runnertest.NewProject(t, runnertest.Files{
		"go.mod":       "module m\n",
		"a/a_test.go":  "package a\nimport \"testing\"\nfunc TestOne(*testing.T) {}\nfunc TestTwo(*testing.T) {}\n",
		"b/b_test.go":  "package b\nimport \"testing\"\nfunc TestB(t *testing.T) { t.Skip() }\n",
		"c/c_test.go":  "package c\nimport \"testing\"\nfunc TestC(*testing.T) {}\n",
		"tool/main.go": "package main\n",
	})
}

func TestMatch(t *testing.T) {
	runnertest.CheckMatches(t, Runner, map[string]int{"go test ./...": 2, "/usr/bin/go test": 2, "go vet": 0})
}

func TestUnit(t *testing.T) {
	runnertest.CheckUnits(t, Runner, map[string]string{"a/b/c_test.go": "a/b", "c_test.go": ".", "a/c.go": ""})
}

func TestLists(t *testing.T) {
	project := newModule(t)
	selection := runner.Selection{Run: []string{"a"}, Skip: []string{"b", "c"}, RunUnknown: true}
	if got := runner.Exclude(Runner, project.Process, selection); !slices.Equal(got, []string{"m/b", "m/c"}) {
		t.Errorf("excluded %q", got)
	}

	lines := []string{"go: downloading x", "m/a", "m/b", "./c", "m/tool"}
	got, err := runner.Include(Runner, project.Process, selection, lines)
	if !slices.Equal(got, []string{"m/a", "m/tool"}) || err != nil {
		t.Errorf("included %q, with %v", got, err)
	}
}

func TestSelectedPackagesAreTestedInOrderAndOthersOnlyCompiled(t *testing.T) {
	selection := runner.Selection{
		Run:     []string{"c", "a"},
		Skip:    []string{"b"},
		Files:   map[string]bool{"a/a_test.go": true, "b/b_test.go": false, "c/c_test.go": true},
		Compile: []string{"b", "tool"},
		Reorder: true,
	}
	session := newModule(t).Prepare(Runner, selection, "go", "test", "-short", "./...", "-update")
	want := [][]string{
		{"go", "test", "-short", "m/c", "m/a", "m/tool", "-update"},
		{"go", "test", "-short", "-c", "-o", os.DevNull, "m/b"},
	}
	if diff := cmp.Diff(want, session.Commands); diff != "" || !session.LeavesOut {
		t.Errorf("LeavesOut is %v: %s", session.LeavesOut, diff)
	}
}

func TestPlainOutputShowsAFullPassOnlyIfNoTestCanSkip(t *testing.T) {
	selection := runner.Selection{RunUnknown: true, Full: true}
	session := newModule(t).Prepare(Runner, selection, "go", "test", "./...")
	const output = "ok  \tm/a\t3.0s\nok  \tm/b\t(cached)\n--- FAIL: TestC (0.50s)\nFAIL\tm/c\t0.6s\n"
	fmt.Fprint(session.Stdout, output)
	testenv.Must(session.Finish(1))(t)

	var got []string
	for _, test := range session.Report.Tests {
		got = append(got, fmt.Sprintf("%s %s %v cached=%v", test.ID, test.Outcome(), test.Seconds, test.Cached))
	}
	want := []string{
		"m/a::TestOne passed 1.5 cached=false",
		"m/a::TestTwo passed 1.5 cached=false",
		"m/b::TestB passed 0 cached=true",
		"m/c::TestC failed 0.5 cached=false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if maySkip := session.Report.MaySkip; len(maySkip) != 1 || !maySkip["b/b_test.go"] {
		t.Errorf("these may skip: %v", maySkip)
	}
}

func TestASkippedBuildLeavesAnEmptyCoverageProfile(t *testing.T) {
	project := newModule(t)
	command := strings.Fields("go test -race -outputdir a -coverprofile cover.out ./...")
	project.Run(project.Prepare(Runner, runner.Selection{SkipBuild: true}, command...))

	profile := testenv.Must(os.ReadFile(project.Path("a/cover.out")))(t)
	if string(profile) != "mode: atomic\n" {
		t.Errorf("got %q", profile)
	}
}

func TestBatchesFitACommandLine(t *testing.T) {
	var packages []string
	for i := range 50000 {
		packages = append(packages, fmt.Sprint("example.invalid/a/long/import/path/", i))
	}

	batches := inBatches(packages)
	if !slices.Equal(slices.Concat(batches...), packages) {
		t.Error("the batches do not hold the packages in order")
	}
	for _, batch := range batches {
		if size := len(strings.Join(batch, " ")); size > 128<<10 {
			t.Errorf("a batch has %d bytes", size)
		}
	}
}

func TestLinesAreJoinedAcrossWrites(t *testing.T) {
	want := []string{"ok  \tp\t0.1s\n", "\n", "FAIL\tq [build failed]\n"}
	var got []string
	writer := lineWriter{handle: func(line []byte) { got = append(got, string(line)) }}
	for chunk := range slices.Chunk([]byte(strings.Join(want, "")), 7) {
		testenv.Must(writer.Write(chunk))(t)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
