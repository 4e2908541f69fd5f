package mining

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/mine"
)

// mineProject mines the commits that the dataset lacks for a project, and stores them.
func mineProject(
	ctx context.Context, dataset store.Dataset, project *datasets.Project, repository string,
) (ProjectReport, error) {
	if err := ctx.Err(); err != nil {
		return ProjectReport{}, err
	}
	if err := readCurrentCommits(dataset, project); err != nil {
		return ProjectReport{}, err
	}

	save := func() error { return dataset.WriteCommits(project, mine.Version) }
	checkpoints := newCheckpointer(save, time.Now)
	newCommits, problem := mineRepository(ctx, project, repository, checkpoints.saveIfDue)
	// This is done even after a problem or an interruption, because each commit that was mined so far is whole.
	if newCommits > 0 {
		if err := save(); err != nil {
			return ProjectReport{}, err
		}
	}
	if err := ctx.Err(); err != nil {
		return ProjectReport{}, err
	}

	report := ProjectReport{Project: project.Name, NewCommits: newCommits}
	report.Add(project)
	if problem != nil {
		report.Problem = problem.Error()
	}
	return report, nil
}

// readCurrentCommits sets project.Commits to the stored commits, or to none if another version of the miner made them.
func readCurrentCommits(dataset store.Dataset, project *datasets.Project) error {
	version, err := dataset.MinerVersion(project.Name)
	if err != nil {
		return err
	}
	if err := dataset.ReadCommits(project); err != nil {
		return err
	}
	if version != mine.Version {
		clear(project.Commits)
	}
	return nil
}

// mineRepository adds to project.Commits, and returns how many commits it mined, even with an error.
func mineRepository(ctx context.Context, project *datasets.Project, path string, afterBatch func() error) (int, error) {
	if path == "" {
		return 0, errors.New("no repository is listed for it")
	}
	repo, err := git.Open(ctx, path)
	if err != nil {
		return 0, err
	}

	mined, err := mine.Project(ctx, repo, project, afterBatch)
	if err != nil {
		return mined, err
	}
	if len(project.Commits) == 0 {
		return mined, fmt.Errorf("%s has none of its builds' commits", path)
	}
	return mined, nil
}
