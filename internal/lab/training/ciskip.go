package training

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/lab/repolist"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/train"
)

// fitCISkip mines the repositories in a list, and fits the models of [ci skip] commits on them.
func fitCISkip(ctx context.Context, list string, seed uint64) (train.CISkipModel, error) {
	repositories, err := repolist.Read(list)
	if err != nil {
		return train.CISkipModel{}, err
	}
	projects := make([]*datasets.Project, len(repositories))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, repository := range repositories {
		group.Go(func() error {
			commits, err := mineBranch(ctx, repository.Path)
			if err != nil {
				return fmt.Errorf("mining %q: %w", repository.Project, err)
			}
			projects[i] = train.CISkipProject(repository.Project, commits)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return train.CISkipModel{}, err
	}
	return train.FitCISkip(projects, seed)
}

func mineBranch(ctx context.Context, path string) ([]*datasets.Commit, error) {
	repo, err := git.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return mine.Branch(ctx, repo)
}
