// Package gittest builds real git repositories for tests. Start with [New] and [Repo.Commit].
// The repositories have fixed authors and times, so their IDs are the same in every run.
package gittest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/testenv"
)

// Files maps paths to contents.
type Files map[string]string

// Deleted is the content that removes a file.
const Deleted = "\x00deleted"

// Repo is a repository with a work tree, on the branch main.
type Repo struct {
	t   testing.TB
	Dir string
	// Now and Author are those of the next commit. Each commit moves Now on by an hour.
	Now    time.Time
	Author string
}

// New returns a repository without commits.
func New(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{
		t:      t,
		Dir:    t.TempDir(),
		Now:    time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC),
		Author: "a@example.invalid",
	}
	r.Git("init", "--quiet", "--initial-branch=main")
	return r
}

// Clone clones the repository through git's transport, so that --depth and --filter apply.
func (r *Repo) Clone(flags ...string) *Repo {
	r.t.Helper()
	clone := *r
	clone.Dir = r.t.TempDir()
	r.Git("config", "uploadpack.allowFilter", "true")
	args := slices.Concat([]string{"clone", "--quiet"}, flags, []string{"file://" + r.Dir, clone.Dir})
	r.Git(args...)
	return &clone
}

// Git runs git without the user's settings, and returns its output. It ends the test if git fails.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	settings := []string{"-c", "protocol.file.allow=always", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	cmd := exec.CommandContext(r.t.Context(), "git", append(settings, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = r.environment()
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r *Repo) environment() []string {
	env := []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	date := fmt.Sprintf("%d +0000", r.Now.Unix())
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, role+"_NAME=Test", role+"_EMAIL="+r.Author, role+"_DATE="+date)
	}
	return env
}

// Write changes the work tree.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		if content == Deleted {
			testenv.Check(r.t, os.Remove(path))
			continue
		}
		testenv.Check(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
		testenv.Check(r.t, os.WriteFile(path, []byte(content), 0o600))
	}
}

// Commit writes files, commits everything, and returns the commit's ID.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.afterCommit()
}

// Merge merges a revision with a merge commit, and returns its ID.
func (r *Repo) Merge(revision string) string {
	r.t.Helper()
	r.Git("merge", "--quiet", "--no-ff", "--message", "Merge", revision)
	return r.afterCommit()
}

// afterCommit moves the clock on, and returns the new commit's ID.
func (r *Repo) afterCommit() string {
	r.Now = r.Now.Add(time.Hour)
	return r.Git("rev-parse", "HEAD")
}

// RemoveObject deletes a loose object, as a damaged or filtered clone would lack it.
func (r *Repo) RemoveObject(revision string) {
	r.t.Helper()
	id := r.Git("rev-parse", revision)
	testenv.Check(r.t, os.Remove(filepath.Join(r.Dir, ".git", "objects", id[:2], id[2:])))
}
