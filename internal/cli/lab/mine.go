package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/mine"
)

// checkpointEvery bounds the work that a killed run loses.
const checkpointEvery = 20 * time.Second

type mineResult struct {
	datasets.Coverage
	Projects []minedProject `json:"projects"`
}

type minedProject struct {
	Project string `json:"project"`
	// NewCommits counts those mined by this run.
	NewCommits int `json:"new_commits"`
	// Problem says why the project was not mined.
	Problem string `json:"problem,omitempty"`
	datasets.Coverage
}

func mineCommand(env cli.Env) *cobra.Command {
	var listPath string
	var format cli.Format
	var cluster workers.Cluster
	cmd := &cobra.Command{
		Use:   "mine DATA --repos REPOS.tsv",
		Short: "Add what git knows about each build's change",
		Long: `Mine reads each project's repository, and never fetches or changes it. It does
only what the dataset still lacks, so run it again to resume or to add new builds.`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			ctx, stop := cli.Interruptible(ctx)
			defer stop()
			result, err := mineDataset(ctx, env, args[0], listPath, cluster)
			if ctx.Err() != nil {
				return errors.New("interrupted; the same command resumes")
			}
			if err != nil {
				return err
			}
			return cli.Print(env, format, result, printMined)
		}),
	}
	cmd.Flags().StringVar(&listPath, "repos", "", "a file with lines of: project, tab, path of its repository")
	spreadFlags(cmd, &cluster)
	cli.FormatFlag(cmd, &format)
	cli.Require(cmd, "repos")
	return cmd
}

// mineJob has a task for each project.
type mineJob struct {
	Dataset store.Dataset
	// Paths is by the project's name, and Names by task.
	Paths map[string]string
	Names []string

	projects once[[]*datasets.Project]
}

func (j *mineJob) Task(ctx context.Context, p int) (minedProject, error) {
	projects, err := j.projects.get(j.Dataset.Projects)
	if err != nil {
		return minedProject{}, err
	}
	if p >= len(projects) || projects[p].Name != j.Names[p] {
		return minedProject{}, fmt.Errorf("%s has changed since the command read it; run that again", j.Dataset)
	}
	return mineProject(ctx, j.Dataset, *projects[p], j.Paths[j.Names[p]])
}

func mineDataset(ctx context.Context, env cli.Env, data, listPath string, cluster workers.Cluster) (result mineResult, err error) {
	job := &mineJob{Dataset: store.Dataset(data), Paths: map[string]string{}}
	projects, err := job.projects.get(job.Dataset.Projects)
	if err != nil {
		return result, err
	}
	repositories, err := readRepositories(listPath)
	if err != nil {
		return result, err
	}
	// A worker has another working directory.
	for _, listed := range repositories {
		if project := findProject(projects, listed.project); project != nil {
			job.Paths[project.Name], err = filepath.Abs(listed.path)
			if err != nil {
				return result, err
			}
		}
	}
	data, err = filepath.Abs(data)
	if err != nil {
		return result, err
	}
	job.Dataset = store.Dataset(data)
	for _, project := range projects {
		job.Names = append(job.Names, project.Name)
	}
	result.Projects, err = spreadOver(ctx, env, cluster, data, "mining", job, len(projects))
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return result, err
	}
	for _, project := range result.Projects {
		result.Coverage = result.Plus(project.Coverage)
		if project.Problem != "" {
			env.Notef("%q was not mined: %s", project.Project, project.Problem)
		}
	}
	if !slices.ContainsFunc(result.Projects, func(p minedProject) bool { return p.Problem == "" }) {
		return result, fmt.Errorf("no project could be mined; check the names and paths in %s", listPath)
	}
	return result, nil
}

// mineProject takes a copy of the project, so that its commits are freed on
// return. A repository that cannot be read is a problem of that project alone;
// only a dataset that cannot be read or written is an error.
func mineProject(ctx context.Context, dataset store.Dataset, project datasets.Project, path string) (minedProject, error) {
	result := minedProject{Project: project.Name}
	version, err := dataset.MinerVersion(project.Name)
	err = cmp.Or(err, ctx.Err())
	if err == nil {
		err = dataset.ReadCommits(&project)
	}
	if err != nil {
		return result, err
	}
	if version != mine.Version {
		clear(project.Commits)
	}
	due := time.Now().Add(checkpointEvery)
	checkpoint := func() error {
		began := time.Now()
		if began.Before(due) {
			return nil
		}
		// Each save writes all commits so far, and must stay a small part of the work.
		defer func() { due = time.Now().Add(max(checkpointEvery, 20*time.Since(began))) }()
		return dataset.WriteCommits(&project, mine.Version)
	}
	var problem error
	result.NewCommits, problem = mineRepository(ctx, &project, path, checkpoint)
	if problem != nil {
		result.Problem = problem.Error()
	}
	result.Add(&project)
	if result.NewCommits > 0 { // Even after a problem: every commit so far is whole.
		err = dataset.WriteCommits(&project, mine.Version)
	}
	return result, cmp.Or(err, ctx.Err())
}

func mineRepository(ctx context.Context, project *datasets.Project, path string, checkpoint func() error) (int, error) {
	if path == "" {
		return 0, errors.New("no repository is listed for it")
	}
	repo, err := git.Open(ctx, path)
	if err != nil {
		return 0, err
	}
	mined, err := mine.Project(ctx, repo, project, checkpoint)
	if err == nil && len(project.Commits) == 0 {
		err = fmt.Errorf("%s has none of its builds' commits", path)
	}
	return mined, err
}

func printMined(out io.Writer, r mineResult) {
	percent := func(part, whole int) string { return eval.Figure(float64(part) / float64(whole)).Percent() }
	commits := 0
	for _, project := range r.Projects {
		commits += project.NewCommits
	}
	fmt.Fprintf(out, "mined %d new commits; %d of %d builds (%s) have facts from git\n", commits, r.MinedBuilds, r.Builds, percent(r.MinedBuilds, r.Builds))
	fmt.Fprintf(out, "resolved %d of %d failed test names (%s) to files\n", r.ResolvedNames, r.Names, percent(r.ResolvedNames, r.Names))
	fmt.Fprintf(out, "%d of %d failed builds name a test, and %d (%s of those) have one resolved\n",
		r.NamedBuilds, r.FailedBuilds, r.ResolvedBuilds, percent(r.ResolvedBuilds, r.NamedBuilds))
}
