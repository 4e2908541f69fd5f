package store

import (
	"io/fs"
	"os"
	"path/filepath"
)

const (
	faultsFolder    = "faults"
	faultsExtension = ".faults"
)

// FaultsFile returns the path of the file that holds the faults which were tried in one commit.
func (d Dataset) FaultsFile(project, commit string) string {
	return d.file(filepath.Join(faultsFolder, escapeProject(project), commit+faultsExtension))
}

// FaultsFiles returns, sorted, the paths of all such files.
func (d Dataset) FaultsFiles() []string {
	paths, _ := fs.Glob(os.DirFS(string(d)), faultsFolder+"/*/*"+faultsExtension) // Only a bad pattern is an error.
	for i, path := range paths {
		paths[i] = d.file(path)
	}
	return paths
}

// HasOnlyFaults reports whether faults have been recorded in the dataset, and no builds imported.
func (d Dataset) HasOnlyFaults() bool {
	return isAbsent(d.file(buildsFile)) && len(d.FaultsFiles()) > 0
}
