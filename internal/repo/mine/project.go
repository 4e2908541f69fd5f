package mine

import (
	"context"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
)

// Project adds to project.Commits whatever its builds need and it lacks, so it
// also resumes an interrupted run. It calls progress after each batch, and
// returns the number of commits that it mined.
func Project(ctx context.Context, repo *git.Repo, project *datasets.Project, progress func() error) (mined int, err error) {
	ids := make([]string, len(project.Builds))
	for i, build := range project.Builds {
		ids[i] = build.Commit
	}
	objects, err := repo.Objects(ctx, ids)
	if err != nil {
		return 0, err
	}
	targets := Targets{}
	for _, build := range project.Builds {
		if objects[build.Commit].Type == "commit" {
			targets[build.Commit] = append(targets[build.Commit], build.FailedTests...)
		}
	}
	miner, err := New(ctx, repo, slices.Sorted(maps.Keys(targets)))
	if err != nil {
		return 0, err
	}
	miner.AddPaths(targets)
	maps.DeleteFunc(targets, func(id string, names []string) bool { return isCurrent(project.Commits[id], names, repo) })

	err = miner.Mine(ctx, targets, func(commits []*datasets.Commit) error {
		for _, commit := range commits {
			project.Commits[commit.ID] = commit
		}
		mined += len(commits)
		return progress()
	})
	return mined, err
}

// isCurrent reports whether mining a commit again could add nothing.
func isCurrent(commit *datasets.Commit, names []string, repo *git.Repo) bool {
	if commit == nil || commit.Incomplete || (commit.Ancestry == nil && !repo.Shallow) {
		return false
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		_, tried := commit.Resolved[name]
		return !tried
	})
}

// Branch mines every commit that leads to HEAD, oldest first.
func Branch(ctx context.Context, repo *git.Repo) ([]*datasets.Commit, error) {
	head, err := repo.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	miner, err := New(ctx, repo, []string{head})
	if err != nil {
		return nil, err
	}
	var all []*datasets.Commit
	err = miner.Mine(ctx, miner.Everything(), func(commits []*datasets.Commit) error {
		all = append(all, commits...)
		return nil
	})
	return all, err
}
