// Package workspace gathers the facts that a decision is made from: the checkout, the CI job and the recorded runs.
//
// Start reading at [Open], and then at [Workspace.Inspect], which finds the last tree that passed (the base) and
// describes the change since. [Workspace.Suite] says under which identity a job's runs are kept.
// The package decides nothing, and changes neither the checkout nor the history.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/stores"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/repo/git"
)

// Options say which job a workspace is for. Any field but Dir and Getenv may be zero.
type Options struct {
	// Dir is the folder in which the job works. It may be any folder of the checkout.
	Dir    string
	Getenv func(string) string
	// SuiteName, Branch and PullRequest override what the CI service says.
	SuiteName, Branch string
	PullRequest       int64
	// Scheduled means that a timer has started the job, whatever the CI service says.
	Scheduled bool
	// Command is the test command, if cisave is to run it.
	Command []string
	// History is the store's file or folder, or a hub's address. By default it is a folder in the repository's root.
	History string
	// Outputs are the files, or globs, that cisave and the runner write. Untracked, they are no part of a change.
	Outputs []string
	// Streams are the files to which stdout and stderr go. They count as outputs too.
	Streams []fs.FileInfo
}

// Workspace is a job in a checkout.
type Workspace struct {
	Options
	Repo   *git.Repo
	CI     pipeline.Context
	Config config.Config
	Store  history.Store
	// Folder is the job's directory, from the repository's root.
	Folder string
	// StandsInFor, unless nil, is the recorded suite for which a job without the command wants to know what would run.
	StandsInFor *history.Suite
	// Inner, unless nil, is the suite of a runner that a wrapper has started.
	Inner *InnerSuite

	// checkedOutBranch asks git only once.
	checkedOutBranch func() string
}

// ConfigError is a fault in .cisave.toml or in a hub's address. It is the user's to mend, and no cause for doubt.
type ConfigError struct{ error }

// Open finds the checkout and reads its configuration. It does not read the history yet.
func Open(ctx context.Context, options Options) (*Workspace, error) {
	repo, err := git.Open(ctx, options.Dir)
	if err != nil {
		return nil, fmt.Errorf("%w; run cisave inside a git checkout", err)
	}

	w := &Workspace{Options: options, Repo: repo}
	w.checkedOutBranch = sync.OnceValue(func() string { return repo.Branch(context.WithoutCancel(ctx)) })
	w.Folder = w.fromRoot(options.Dir)
	w.History = cmp.Or(options.History, filepath.Join(repo.Root(), sqlite.DefaultFolder))
	w.CI = pipeline.Detect(options.Getenv, w.Files())
	if w.CI.MayBeDefaultBranch && repo.MayBeDefaultBranch(ctx, w.CI.Branch) {
		w.CI.PullRequest = 0
	}

	w.Config, err = config.Load(repo.Root())
	if err != nil {
		return nil, ConfigError{err}
	}
	w.Store, err = stores.Open(w.History, options.Getenv)
	if err != nil {
		return nil, ConfigError{err}
	}
	return w, nil
}

// Files returns the files on disk, from the repository's root.
func (w *Workspace) Files() fs.FS { return os.DirFS(w.Repo.Root()) }

// Scope says which files matter to this job's suite.
func (w *Workspace) Scope() config.Scope { return w.Config.ScopeOf(w.SuiteName) }

// IsOff reports whether the user has turned cisave off.
func (w *Workspace) IsOff() bool { return strings.EqualFold(w.Getenv("CISAVE"), "off") }

// fromRoot returns a path as git names it. The file need not exist.
func (w *Workspace) fromRoot(path string) string {
	// This fails for a path on another drive, which is not in the repository anyway.
	relative, _ := filepath.Rel(RealPath(w.Repo.Root()), RealPath(path))
	return filepath.ToSlash(relative)
}

// RealPath makes a path absolute, and follows the links in the part of it that exists.
func RealPath(path string) string {
	path, _ = filepath.Abs(path) // This fails only without a working directory, and git has found one.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(RealPath(parent), filepath.Base(path))
}
