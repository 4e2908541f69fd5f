// Package gittest builds real git repositories for tests.
package gittest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
	r := &Repo{t: t, Dir: t.TempDir(), Now: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), Author: "a@example.invalid"}
	r.Git("init", "--quiet", "--initial-branch=main")
	return r
}

// Clone clones the repository through git's transport, so that --depth and --filter apply.
func (r *Repo) Clone(flags ...string) *Repo {
	r.t.Helper()
	clone := *r
	clone.Dir = r.t.TempDir()
	r.Git("config", "uploadpack.allowFilter", "true")
	r.Git(append(append([]string{"clone", "--quiet"}, flags...), "file://"+r.Dir, clone.Dir)...)
	return &clone
}

// Git runs git without the user's settings, and returns its output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "protocol.file.allow=always", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, who+"_NAME=Test", who+"_EMAIL="+r.Author, fmt.Sprintf("%s_DATE=%d +0000", who, r.Now.Unix()))
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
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
	return r.advance()
}

// Merge merges a revision with a merge commit, and returns its ID.
func (r *Repo) Merge(revision string) string {
	r.t.Helper()
	r.Git("merge", "--quiet", "--no-ff", "--message", "Merge", revision)
	return r.advance()
}

func (r *Repo) advance() string {
	r.Now = r.Now.Add(time.Hour)
	return r.Git("rev-parse", "HEAD")
}

// RemoveObject deletes a loose object, as a damaged or filtered clone would lack it.
func (r *Repo) RemoveObject(revision string) {
	r.t.Helper()
	id := r.Git("rev-parse", revision)
	testenv.Check(r.t, os.Remove(filepath.Join(r.Dir, ".git", "objects", id[:2], id[2:])))
}
