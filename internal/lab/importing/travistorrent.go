package importing

import (
	"fmt"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/travistorrent"
)

// TravisTorrentOptions says how to read TravisTorrent's tables, and which projects to keep.
type TravisTorrentOptions struct {
	Filters   travistorrent.Filters
	DateOrder datasets.DateOrder
}

// TravisTorrentReport says what was read, and what the dataset holds afterwards.
type TravisTorrentReport struct {
	travistorrent.Summary
	DatasetProjects int `json:"dataset_projects"`
	DatasetBuilds   int `json:"dataset_builds"`
}

// TravisTorrent imports tables of builds. It reads every file before it changes the dataset.
func (im Importer) TravisTorrent(files []string, options TravisTorrentOptions) (TravisTorrentReport, error) {
	reader := travistorrent.NewImporter(options.DateOrder)
	step := im.Progress(len(files))
	for _, file := range files {
		if err := reader.Read(file); err != nil {
			return TravisTorrentReport{}, err
		}
		step()
	}

	projects, summary := reader.Curate(options.Filters)
	for _, warning := range summary.Warnings {
		im.Notef("%s", warning)
	}
	report := TravisTorrentReport{Summary: summary}
	if len(projects) == 0 {
		return report, fmt.Errorf("%w; the dataset was not changed", ErrNoBuilds)
	}

	all, err := im.Dataset.AddBuilds(projects)
	if err != nil {
		return TravisTorrentReport{}, err
	}
	report.DatasetProjects = len(all)
	report.DatasetBuilds, _ = datasets.CountBuilds(all)
	return report, nil
}
