package importing

import (
	"context"
	"fmt"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/githubruns"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/convert"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job/workspace"
)

// GitHubOptions says which runs to keep, and whether to seed a store with them.
type GitHubOptions struct {
	// Project and Workflows are those of [githubruns.Importer].
	Project   string
	Workflows []string
	// Store is the path of a history store to seed. If it is empty, none is.
	Store string
	// Suite names the suite that the seeded runs belong to. If it is empty, they count for every suite.
	Suite string
}

// GitHub imports saved runs of GitHub Actions. The Importer's Dataset may be empty, in order only to seed a store.
func (im Importer) GitHub(ctx context.Context, files []string, options GitHubOptions) (githubruns.Summary, error) {
	reader := githubruns.Importer{Project: options.Project, Workflows: options.Workflows}
	for _, file := range files {
		if err := reader.Read(file); err != nil {
			return githubruns.Summary{}, err
		}
	}
	projects, summary := reader.Projects()
	if len(projects) == 0 {
		return summary, fmt.Errorf("%w; nothing was changed", ErrNoBuilds)
	}

	if options.Store != "" {
		if err := seedStore(ctx, options, projects); err != nil {
			return githubruns.Summary{}, err
		}
	}
	if im.Dataset != "" {
		if _, err := im.Dataset.AddBuilds(projects); err != nil {
			return githubruns.Summary{}, err
		}
	}
	return summary, nil
}

// seedStore records the builds of the only project in a history store, which it creates if need be.
func seedStore(ctx context.Context, options GitHubOptions, projects []*datasets.Project) error {
	if len(projects) > 1 {
		return fmt.Errorf("a store is for one repository, and these runs are from %q and %q",
			projects[0].Name, projects[1].Name)
	}
	var suite history.Suite
	if options.Suite != "" {
		suite = workspace.NamedSuite(options.Suite)
	}

	store, err := sqlite.Create(ctx, options.Store)
	if err != nil {
		return err
	}
	defer store.Close()
	_, err = store.AddAll(ctx, convert.ToRecords(projects[0], suite))
	return err
}
