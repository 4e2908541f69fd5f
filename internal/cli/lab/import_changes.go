package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/changes"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/table"
)

type changesImported struct {
	Commits int `json:"commits"`
	// AlreadyMined counts those for which the dataset keeps its fuller facts.
	AlreadyMined int `json:"already_mined"`
	// Builds counts those of the folders' projects, and Described those whose commit the dataset now has.
	Builds    int `json:"builds"`
	Described int `json:"described_builds"`
}

func importChangesCommand(env cli.Env) *cobra.Command {
	var out, project string
	var dateOrder table.DateOrder
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "changes FOLDER... --out DATA",
		Short: "Import the paths that each commit changed, where no repository is at hand",
		Long: `Each folder holds a table "changes" (commit, path, status) and optionally one
"commits" (commit, parents, committed_at), as Parquet or CSV. Its project is the
folder's name, with + for /, or --project. Paths help to order and select tests.
They say too little to skip a whole build; mine the repository for that.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(_ context.Context, folders []string) error {
			imported, err := importChanges(env, folders, store.Dataset(out), project, dateOrder)
			if err != nil {
				return err
			}
			return cli.Print(env, format, imported, func(out io.Writer, s changesImported) {
				fmt.Fprintf(out, "read %d commits, of which %d were already mined\n%d of their projects' %d builds now have a change\n", s.Commits, s.AlreadyMined, s.Described, s.Builds)
			})
		}),
	}
	cmd.Flags().StringVar(&out, "out", "", "the dataset's folder")
	cmd.Flags().StringVar(&project, "project", "", "the project of every folder")
	dateOrderFlag(cmd, &dateOrder)
	cli.FormatFlag(cmd, &format)
	cli.Require(cmd, "out")
	return cmd
}

func importChanges(env cli.Env, folders []string, dataset store.Dataset, givenName string, dateOrder table.DateOrder) (imported changesImported, err error) {
	existing, err := dataset.Projects()
	if err != nil && !errors.Is(err, store.ErrNoDataset) {
		return imported, err
	}
	step := progress(env, "importing", len(folders))
	withoutBuilds := 0
	for _, folder := range folders {
		commits, err := changes.Read(folder, dateOrder)
		if err != nil {
			return imported, err
		}
		absolute, err := filepath.Abs(folder)
		if err != nil {
			return imported, err
		}
		name := cmp.Or(givenName, datasets.ProjectOf(absolute))
		project := datasets.Project{Name: name}
		if known := findProject(existing, name); known != nil {
			project = *known
		} else {
			withoutBuilds++
		}
		if err := addCommits(dataset, &project, commits, &imported); err != nil {
			return imported, err
		}
		step()
	}
	if withoutBuilds > 0 {
		env.Notef("the dataset has no builds yet for %d of these folders; their changes are kept, under the folders' names", withoutBuilds)
	}
	return imported, nil
}

func addCommits(dataset store.Dataset, project *datasets.Project, commits map[string]*datasets.Commit, imported *changesImported) error {
	version, err := dataset.MinerVersion(project.Name)
	err = cmp.Or(err, dataset.ReadCommits(project))
	if err != nil {
		return err
	}
	for id, commit := range commits {
		imported.Commits++
		if mined := project.Commits[id]; mined != nil && !mined.Incomplete {
			imported.AlreadyMined++
		} else {
			project.Commits[id] = commit
		}
	}
	for _, build := range project.Builds {
		imported.Builds++
		if project.Commits[build.Commit] != nil {
			imported.Described++
		}
	}
	return dataset.WriteCommits(project, cmp.Or(version, mine.Version))
}
