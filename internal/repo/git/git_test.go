package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

type files = gittest.Files

// unknownID is well formed, but names nothing.
const unknownID = "0123456789012345678901234567890123456789"

func open(t testing.TB, repo *gittest.Repo) *Repo {
	t.Helper()
	return testenv.Must(Open(t.Context(), repo.Dir))(t)
}

func openScratch(t testing.TB, repo *gittest.Repo) *Scratch {
	t.Helper()
	scratch := testenv.Must(open(t, repo).Scratch(t.Context()))(t)
	t.Cleanup(scratch.Close)
	return scratch
}

func readAll(t *testing.T, repo *Repo, ids []string) []string {
	t.Helper()
	var contents []string
	err := repo.ReadBlobs(t.Context(), ids, func(_ int, content []byte) {
		contents = append(contents, string(content))
	})
	testenv.Check(t, err)
	return contents
}

func checkEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOpenFindsTheTopFromASubfolderAndIgnoresAHooksVariables(t *testing.T) {
	repo := gittest.New(t)
	head := repo.Commit("Start", files{"folder/a": "1\n"})
	t.Setenv("GIT_DIR", filepath.Join(gittest.New(t).Dir, ".git"))

	opened := testenv.Must(Open(t.Context(), filepath.Join(repo.Dir, "folder")))(t)
	checkEqual(t, opened.Root(), repo.Git("rev-parse", "--show-toplevel"))
	checkEqual(t, testenv.Must(opened.ResolveCommit(t.Context(), "HEAD"))(t), head)
	checkEqual(t, opened.Shallow, false)
}

func TestOpenOutsideARepositoryGivesGitsComplaint(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(folder))
	_, err := Open(t.Context(), folder)
	if err == nil || !strings.Contains(err.Error(), "git rev-parse: fatal: not a git repository") {
		t.Errorf("got %v", err)
	}
}

func TestACancelledCommandReportsTheCancellation(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("Start", files{"a": "1\n"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := open(t, repo).ReadBlobs(ctx, []string{repo.Git("rev-parse", "HEAD:a")}, func(int, []byte) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFilesAndEditsOfTheWorkTree(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit("Start", files{".gitignore": "*.log\n"})
	head := repo.Commit("Add", files{"tracked": "1\n"})
	opened := open(t, repo)

	repo.Write(files{"new\nfile": "", "ignored.log": ""})
	listed := testenv.Must(opened.Files(t.Context()))(t)
	slices.Sort(listed)
	checkEqual(t, listed, []string{".gitignore", "new\nfile", "tracked"})
	checkEqual(t, opened.HasEdits(t.Context(), head), false)

	repo.Write(files{"tracked": "22\n"})
	checkEqual(t, opened.HasEdits(t.Context(), head), true)
	checkEqual(t, opened.HasEdits(t.Context(), first), false)
}

func TestCheckOutLeavesTheRepositoryAsItWas(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit("Start", files{"a": "old\n"})
	head := repo.Commit("Edit", files{"a": "new\n"})

	folder := filepath.Join(t.TempDir(), "clone")
	testenv.Check(t, open(t, repo).CheckOut(t.Context(), first, folder))
	content := testenv.Must(os.ReadFile(filepath.Join(folder, "a")))(t)
	checkEqual(t, string(content), "old\n")
	checkEqual(t, repo.Git("rev-parse", "HEAD"), head)
}
