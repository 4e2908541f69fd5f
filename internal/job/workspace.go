// Package job joins a checkout, a CI job and a history to the decision
// path in package infer, and turns what was then run into a record.
package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/stores"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/repo/git"
)

// Job is what the user and the process say about the work in hand. Any field but Dir and Getenv may be zero.
type Job struct {
	Dir    string
	Getenv func(string) string
	// These override what the CI service says.
	Suite, Branch string
	PullRequest   int64
	Command       []string
	// History is the store's file or folder, or a hub's address.
	History string
	// Outputs are the files, or globs, that cisave and the runner write. Untracked, they are no part of a change.
	Outputs []string
	// Streams are where stdout and stderr go, if those are files.
	Streams []fs.FileInfo
}

// Workspace is a job in a checkout.
type Workspace struct {
	Job
	Repo   *git.Repo
	CI     pipeline.Context
	Config config.Config
	Store  history.Store
	// Folder is the job's directory, from the repository's root.
	Folder string
}

// ConfigError is a fault in .cisave.toml or in a hub's address, which is the user's to mend and no cause for doubt.
type ConfigError struct{ error }

// Open finds the checkout and reads its configuration.
func Open(ctx context.Context, job Job) (*Workspace, error) {
	repo, err := git.Open(ctx, job.Dir)
	if err != nil {
		return nil, fmt.Errorf("%w; run cisave inside a git checkout", err)
	}
	w := &Workspace{Job: job, Repo: repo, CI: pipeline.Detect(job.Getenv, os.DirFS(repo.Root()))}
	if w.CI.MayBeDefaultBranch && repo.MayBeDefaultBranch(ctx, w.CI.Branch) {
		w.CI.PullRequest = 0
	}
	w.Folder = w.FromRoot(job.Dir)
	w.History = cmp.Or(job.History, filepath.Join(repo.Root(), sqlite.DefaultFolder))
	w.Config, err = config.Load(repo.Root())
	if err != nil {
		return nil, ConfigError{err}
	}
	w.Store, err = stores.Open(w.History, job.Getenv)
	if err != nil {
		return nil, ConfigError{err}
	}
	return w, nil
}

// FromRoot returns a path as git names it. The file need not exist.
func (w *Workspace) FromRoot(path string) string {
	relative, _ := filepath.Rel(RealPath(w.Repo.Root()), RealPath(path)) // On another drive, it is in no repository.
	return filepath.ToSlash(relative)
}

// RealPath makes a path absolute, and follows the links in the part of it that exists.
func RealPath(path string) string {
	path, _ = filepath.Abs(path) // This fails only without a working directory, and git has found one.
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:12])
}

func (w *Workspace) scope() config.Scope { return w.Config.ScopeOf(w.Job.Suite) }

func (w *Workspace) pullRequest() int64 {
	if w.Branch != "" {
		return w.PullRequest
	}
	return cmp.Or(w.PullRequest, w.CI.PullRequest)
}

func (w *Workspace) line(ctx context.Context) string {
	switch {
	case w.pullRequest() != 0:
		return datasets.PullRequestLine(w.pullRequest())
	case w.Branch == "" && w.CI.Tag != "":
		return history.WithoutAddresses("tag " + w.CI.Tag)
	}
	return history.WithoutAddresses(cmp.Or(w.Branch, w.CI.Branch, w.Repo.Branch(ctx), "detached HEAD"))
}

// Protected says why this job is never reduced, or returns "".
func (w *Workspace) Protected(ctx context.Context) string {
	switch line := w.line(ctx); {
	case w.PullRequest != 0:
		return ""
	case w.CI.Event != "":
		return "a run for " + w.CI.Event + " is never reduced"
	case w.pullRequest() != 0:
		return ""
	case w.CI.Service == pipeline.UnknownService:
		return infer.OnlyPullRequests + "; pass --pull-request NUMBER when building one"
	case w.CI.Service != "":
		return infer.OnlyPullRequests
	case slices.Contains(w.Repo.DefaultBranches(ctx), line):
		return fmt.Sprintf("%q is the default branch, which always runs", line)
	}
	return ""
}

// Off reports whether the user has turned cisave off.
func (j Job) Off() bool { return strings.EqualFold(j.Getenv("CISAVE"), "off") }
