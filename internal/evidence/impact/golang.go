package impact

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// goData finds the data files that belong to a Go package: those that it embeds, and its testdata.
// They are the only data files whose readers a language's rules name.
type goData struct {
	graph *graph.Graph
	// embedderNeeds holds the needs of the files that embed others, and testNeeds those of tests.
	embedderNeeds map[folderNeed]bool
	testNeeds     map[folderNeed]bool
}

// folderNeed says that a Go file in a folder uses whatever provides a key.
type folderNeed struct {
	folder string
	key    source.Key
}

// newGoData indexes the files once, so that no question about a changed file has to search the graph.
func newGoData(g *graph.Graph, files []*graph.File) goData {
	data := goData{graph: g, embedderNeeds: map[folderNeed]bool{}, testNeeds: map[folderNeed]bool{}}
	for _, file := range files {
		if file.Language != source.Go {
			continue
		}
		if file.Hazards.Has(source.Embeds) {
			addNeeds(data.embedderNeeds, file)
		}
		if file.Kind == datasets.Test {
			addNeeds(data.testNeeds, file)
		}
	}
	return data
}

func addNeeds(needs map[folderNeed]bool, file *graph.File) {
	folder := path.Dir(file.Path)
	for _, key := range file.Links.Needs {
		needs[folderNeed{folder: folder, key: key}] = true
	}
}

// holds reports whether a package in one of the folders above a changed file has it among its data.
func (d goData) holds(change graph.Changed) bool {
	inTestdata := strings.Contains("/"+change.Path, "/testdata/")
	keys := d.graph.LooseKeys(change)
	folder := change.Path
	for folder != path.Dir(folder) {
		folder = path.Dir(folder)
		for _, key := range keys {
			need := folderNeed{folder: folder, key: key}
			if d.embedderNeeds[need] || (inTestdata && d.testNeeds[need]) {
				return true
			}
		}
	}
	return false
}

// untestedGoFolders returns the affected Go packages that have no tests, sorted.
// `go test` compiles only the packages that it is given, so without these it would miss their errors.
func untestedGoFolders(users []graph.User, files []*graph.File) []string {
	folders := map[string]bool{}
	for _, user := range users {
		if user.Language == source.Go {
			folders[path.Dir(user.Path)] = true
		}
	}
	for _, file := range files {
		if strings.HasSuffix(file.Path, "_test.go") {
			delete(folders, path.Dir(file.Path))
		}
	}
	return slices.Sorted(maps.Keys(folders))
}
