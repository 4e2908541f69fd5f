// Package importing does the work of the commands `cisave-lab import` and `cisave-lab model import`.
//
// The packages under datasets each read one kind of source, and know nothing of what is already stored. An [Importer]
// has a method for each of them, which reads the user's files and merges them into a dataset. Each method returns a
// report for the command to print.
package importing

import (
	"errors"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
)

// Importer adds to one dataset.
type Importer struct {
	Dataset store.Dataset
	// Notef tells the user about something that does not stop the import.
	Notef func(format string, args ...any)
	// Progress is told how many files are to be read, and returns a function to call after each.
	Progress func(total int) (step func())
}

// ErrNoBuilds means that every build was dropped, so that nothing was written. The report that comes with the error
// says why they were.
var ErrNoBuilds = errors.New("no build is left to import")

// existingProjects returns the projects that the dataset already has, which are none if it does not exist yet.
func (im Importer) existingProjects() ([]*datasets.Project, error) {
	projects, err := im.Dataset.Projects()
	if errors.Is(err, store.ErrNoDataset) {
		return nil, nil
	}
	return projects, err
}
