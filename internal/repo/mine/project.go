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
func Project(ctx context.Context, repo *git.Repo, project *datasets.Project, progress func() error) (int, error) {
	targets, err := builtCommits(ctx, repo, project.Builds)
	if err != nil {
		return 0, err
	}
	miner, err := minerOfAncestors(ctx, repo, slices.Sorted(maps.Keys(targets)))
	if err != nil {
		return 0, err
	}
	miner.log.addCommitsBetween(targets)
	maps.DeleteFunc(targets, func(id string, failedTests []string) bool {
		return isUpToDate(project.Commits[id], failedTests, miner.withAncestry)
	})

	mined := 0
	err = miner.mine(ctx, targets, func(commits []*datasets.Commit) error {
		for _, commit := range commits {
			project.Commits[commit.ID] = commit
		}
		mined += len(commits)
		return progress()
	})
	return mined, err
}

// builtCommits returns those of the builds' commits that the repository has, each with the tests that failed at it.
func builtCommits(ctx context.Context, repo *git.Repo, builds []datasets.Build) (targets, error) {
	ids := make([]string, len(builds))
	for i, build := range builds {
		ids[i] = build.Commit
	}
	objects, err := repo.Objects(ctx, ids)
	if err != nil {
		return nil, err
	}

	built := targets{}
	for _, build := range builds {
		if objects[build.Commit].Type == "commit" {
			built[build.Commit] = append(built[build.Commit], build.FailedTests...)
		}
	}
	return built, nil
}

// isUpToDate reports whether mining a commit again could add nothing. commit is nil if it was never mined.
func isUpToDate(commit *datasets.Commit, failedTests []string, withAncestry bool) bool {
	if commit == nil || commit.Incomplete {
		return false
	}
	if withAncestry && commit.Ancestry == nil {
		return false
	}
	for _, name := range failedTests {
		if _, wasTried := commit.Resolved[name]; !wasTried {
			return false
		}
	}
	return true
}

// Branch mines every commit that leads to HEAD. Each comes after its first parent.
func Branch(ctx context.Context, repo *git.Repo) ([]*datasets.Commit, error) {
	head, err := repo.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	miner, err := minerOfAncestors(ctx, repo, []string{head})
	if err != nil {
		return nil, err
	}
	return miner.mineAll(ctx, miner.log.everyCommit())
}
