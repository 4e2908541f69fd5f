package vitest

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/runner"
)

func TestFilesToRunAreNotNamedAsFilesToLeaveOut(t *testing.T) {
	root := t.TempDir()
	process := runner.Process{Root: root, Dir: root}
	files := []string{"a.test.js"}
	if got := runner.Pick(Runner, process, files); !slices.Equal(got, files) {
		t.Errorf("the files to run are %q", got)
	}
	got := runner.Exclude(Runner, process, runner.Selection{Skip: files})
	if !slices.Equal(got, []string{"--exclude=a.test.js"}) {
		t.Errorf("the files to leave out are %q", got)
	}
}
