package component

import (
	"context"
	"fmt"
	"slices"

	"github.com/cisave/cisave/internal/component/coverage"
	"github.com/cisave/cisave/internal/hub/users"
	"github.com/cisave/cisave/internal/repo/git"
)

// Measurement says where a user's coverage of a provider is, and what it was measured on.
type Measurement struct {
	// User is the component whose tests ran.
	User string
	// Source is a folder of the provider's git repository, and Revision is the version there that the tests ran on.
	Source   string
	Revision string
	// Files and PathPrefix are as for coverage.ReadForCommit.
	Files      []string
	PathPrefix string
}

// UploadCoverage replaces a user's coverage of a provider on the hub, and returns what it sent.
func UploadCoverage(ctx context.Context, p users.Provider, m Measurement) (users.Coverage, error) {
	repo, err := git.Open(ctx, m.Source)
	if err != nil {
		return users.Coverage{}, err
	}
	commit, err := repo.ResolveCommit(ctx, m.Revision)
	if err != nil {
		return users.Coverage{}, err
	}
	if repo.HasEdits(ctx, commit) {
		return users.Coverage{}, fmt.Errorf("%s has uncommitted changes, so the lines may not be those of %s; "+
			"commit or stash them, and measure again", m.Source, m.Revision)
	}
	profile, err := coverage.ReadForCommit(ctx, repo, commit, m.Files, m.PathPrefix)
	if err != nil {
		return users.Coverage{}, err
	}

	upload := users.Coverage{Covered: users.Covered{User: m.User, Commit: commit}, Profile: profile}
	if err := p.SetCoverage(ctx, upload); err != nil {
		return users.Coverage{}, err
	}
	return upload, nil
}

// AffectedTests returns the tests that each user of a provider must run again.
// Unless user is empty, it returns only that user's.
//
// The change is from the commit that each user measured, to a revision in the provider's repository at source.
// An empty revision stands for the files on disk.
func AffectedTests(ctx context.Context, p users.Provider, source, revision, user string) ([]users.Rerun, error) {
	repo, err := git.Open(ctx, source)
	if err != nil {
		return nil, err
	}
	commits, err := coveredCommits(ctx, p)
	if err != nil {
		return nil, err
	}
	edits, err := coverage.EditsFrom(ctx, repo, commits, revision)
	if err != nil {
		return nil, err
	}
	reruns, err := p.Affected(ctx, users.Change{Edits: edits})
	if err != nil {
		return nil, err
	}

	if user != "" {
		reruns = slices.DeleteFunc(reruns, func(r users.Rerun) bool { return r.User != user })
	}
	// An empty list would be taken to mean that no test needs to run.
	if len(reruns) == 0 {
		return nil, fmt.Errorf("no such user has shared coverage of %s with this project, "+
			"so all of their tests must run", p.Name)
	}
	return reruns, nil
}

// coveredCommits returns the commits of the provider on which users have measured their coverage.
func coveredCommits(ctx context.Context, p users.Provider) ([]string, error) {
	covered, err := p.Covered(ctx)
	if err != nil {
		return nil, err
	}
	var commits []string
	for _, c := range covered {
		commits = append(commits, c.Commit)
	}
	return commits, nil
}

// Verdicts returns each user's latest result on a version or a commit of a provider.
// It is an error if there is none, since an empty list would be taken to mean that no user fails.
func Verdicts(ctx context.Context, p users.Provider, version string) ([]users.Verdict, error) {
	verdicts, err := p.Verdicts(ctx, version)
	if err != nil {
		return nil, err
	}
	if len(verdicts) == 0 {
		return nil, fmt.Errorf("no user that shares with this project has been tested on %s@%s", p.Name, version)
	}
	return verdicts, nil
}
