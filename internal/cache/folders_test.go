package cache

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestForInputsKeepsOnlyTheLatestFolder(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "not made yet")
	first := testenv.Must(ForInputs(parent, "first"))(t)
	testenv.Check(t, first.Put("name", 1))
	foreign := filepath.Join(parent, "cisave-notes")
	testenv.Check(t, os.Mkdir(foreign, 0o700))

	again := testenv.Must(ForInputs(parent, "first"))(t)
	if !has(again, "name") {
		t.Error("the same inputs do not find their value")
	}

	second := testenv.Must(ForInputs(parent, "second"))(t)
	if has(second, "name") || exists(string(first)) {
		t.Error("the value of other inputs is still there")
	}

	pretendToBe(t, "another executable")
	testenv.Must(ForInputs(parent, "second"))(t)
	if exists(string(second)) {
		t.Error("the folder of another executable is still there")
	}
	if !exists(foreign) {
		t.Error("a folder that is not the cache's was removed")
	}
}

func TestTemporaryFoldersAreNewHiddenAndAbsolute(t *testing.T) {
	t.Chdir(t.TempDir())
	first := string(testenv.Must(Temporary("results"))(t))
	second := string(testenv.Must(Temporary("results"))(t))
	if first == second || !exists(first) {
		t.Errorf("the folders are %s and %s", first, second)
	}
	if !filepath.IsAbs(first) || !strings.HasPrefix(filepath.Base(first), ".") {
		t.Errorf("%s is not absolute, or not hidden", first)
	}
}
