// Package mining does the work of `cisave-lab mine`: it adds to a dataset what git knows about each build's commit.
// Package mine extracts those facts. This package chooses the repositories, saves the work as it goes, and reports.
//
// Start with [NewJob]. Run the job's tasks with package workers, and hand their results to [NewReport].
package mining

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/lab/repolist"
	"github.com/cisave/cisave/internal/lab/workers"
)

func init() {
	workers.Register(&Job{})
}

// Job is a [workers.Job] with a task for each project of a dataset. Its paths are absolute, because a worker has
// another working directory.
type Job struct {
	Dataset store.Dataset
	// Targets has an element for each task, in the order of the dataset's projects.
	Targets []Target

	// A worker gets only the exported fields, so its first task reads the builds again for all of them.
	readOnce sync.Once
	projects []*datasets.Project
	readErr  error
}

// Target is a project to mine.
type Target struct {
	Project string
	// Repository is the path of the project's repository. It is empty if none was listed.
	Repository string
}

// NewJob prepares to mine a dataset, with the repositories in the list at listPath. It ignores those that are listed
// for a project that the dataset lacks.
func NewJob(dataset store.Dataset, listPath string) (*Job, error) {
	projects, err := dataset.Projects()
	if err != nil {
		return nil, err
	}
	repositories, err := findRepositories(projects, listPath)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.Abs(string(dataset))
	if err != nil {
		return nil, err
	}

	job := &Job{Dataset: store.Dataset(folder), projects: projects}
	for _, project := range projects {
		job.Targets = append(job.Targets, Target{Project: project.Name, Repository: repositories[project.Name]})
	}
	return job, nil
}

// findRepositories returns the absolute path of each listed repository, under the dataset's name for its project.
func findRepositories(projects []*datasets.Project, listPath string) (map[string]string, error) {
	entries, err := repolist.Read(listPath)
	if err != nil {
		return nil, err
	}

	paths := map[string]string{}
	for _, entry := range entries {
		project := datasets.FindProject(projects, entry.Project)
		if project == nil {
			continue
		}
		path, err := filepath.Abs(entry.Path)
		if err != nil {
			return nil, err
		}
		paths[project.Name] = path
	}
	return paths, nil
}

// Task mines the project of Targets[number]. A repository that cannot be read is a Problem of that project alone.
// It is an error only if the dataset cannot be read or written, or the context ends.
func (j *Job) Task(ctx context.Context, number int) (ProjectReport, error) {
	j.readOnce.Do(j.readProjects)
	if j.readErr != nil {
		return ProjectReport{}, j.readErr
	}

	target := j.Targets[number]
	if number >= len(j.projects) || j.projects[number].Name != target.Project {
		return ProjectReport{}, fmt.Errorf("%s has changed since the command read it; run that again", j.Dataset)
	}
	// The task works on a copy, so that the project's commits can be freed when it ends.
	project := *j.projects[number]
	return mineProject(ctx, j.Dataset, &project, target.Repository)
}

func (j *Job) readProjects() {
	if j.projects == nil {
		j.projects, j.readErr = j.Dataset.Projects()
	}
}
