package importing

import (
	"errors"
	"fmt"

	"github.com/cisave/cisave/datasets/buildtable"
	"github.com/cisave/cisave/datasets/ownfeatures"
	"github.com/cisave/cisave/datasets/store"
)

// Builds imports tables with a row for each build, job or stage. It reads every file before it changes the dataset.
func (im Importer) Builds(files []string, reader *buildtable.Importer) (buildtable.Summary, error) {
	existing, err := im.existingProjects()
	if err != nil {
		return buildtable.Summary{}, err
	}
	step := im.Progress(len(files))
	for _, file := range files {
		if err := reader.Read(file); err != nil {
			return buildtable.Summary{}, err
		}
		step()
	}
	projects, summary, err := reader.Projects(existing)
	if err != nil {
		return buildtable.Summary{}, err
	}
	if len(projects) == 0 {
		return summary, fmt.Errorf("%w: none passed or failed; the dataset was not changed", ErrNoBuilds)
	}
	_, err = im.Dataset.AddBuilds(projects)
	return summary, err
}

// OwnFeatures imports a team's own columns. It reads every file before it changes the dataset.
func (im Importer) OwnFeatures(files []string, options ownfeatures.Options) (ownfeatures.Summary, error) {
	var summary ownfeatures.Summary
	projects, err := im.Dataset.Projects()
	if err != nil {
		return summary, err
	}
	var all []store.OwnFeature
	for _, file := range files {
		values, err := ownfeatures.Read(file, options, projects, &summary)
		if err != nil {
			return summary, err
		}
		// The dataset keeps the first of several values, and a later file is to replace an earlier one's.
		all = append(values, all...)
	}
	if summary.Matched == 0 {
		return summary, errors.New("no row names a build of the dataset; check --project, and the builds or commits")
	}
	return summary, im.Dataset.AddOwnFeatures(all)
}
