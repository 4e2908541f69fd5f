package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/testenv"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestTheSettingChoosesTheFolder(t *testing.T) {
	if got := ForUser("some/folder"); got.IsOff() || got.Dir != "some/folder" {
		t.Errorf("a folder gives %q", got.Dir)
	}

	t.Setenv("HOME", t.TempDir())
	usual := testenv.Must(os.UserCacheDir())(t)
	if got := ForUser(""); string(got.Dir) != filepath.Join(usual, "cisave") {
		t.Errorf("no setting gives %q", got.Dir)
	}
}

func TestACacheThatIsOffKeepsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	off := ForUser("off")
	testenv.Check(t, off.Put("name", 1))
	written := testenv.Must(os.ReadDir("."))(t)
	if !off.IsOff() || has(off, "name") || len(written) != 0 {
		t.Errorf("the cache is %q, and the working folder holds %v", off.Dir, written)
	}
}

func TestStoringRemovesOnlyOldValues(t *testing.T) {
	user := ForUser(filepath.Join(t.TempDir(), "not made yet"))
	testenv.Check(t, user.Put("old", 1))
	testenv.Check(t, user.Put("recent", 2))
	foreign := filepath.Join(string(user.Dir), "notes.txt")
	testenv.Check(t, os.WriteFile(foreign, nil, 0o600))

	setAge := func(path string, age time.Duration) {
		then := time.Now().Add(-age)
		testenv.Check(t, os.Chtimes(path, then, then))
	}
	setAge(user.path("old"), maxAge+time.Hour)
	setAge(user.path("recent"), maxAge-time.Hour)
	setAge(foreign, maxAge+time.Hour)

	testenv.Check(t, user.Put("new", 3))
	if has(user, "old") {
		t.Error("the old value is still there")
	}
	if !has(user, "recent") || !has(user, "new") || !exists(foreign) {
		t.Error("a recent value, or a file that is not the cache's, was removed")
	}
}
