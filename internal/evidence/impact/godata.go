package impact

import (
	"path"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// goData finds the data files that belong to a Go package: those that it embeds, and its testdata.
// They are the only data files whose readers a language's rules name.
type goData struct {
	graph *graph.Graph
	// These hold what the files that embed others use, and what tests use.
	ofEmbedders, ofTests map[folderNeed]bool
}

// folderNeed says that a Go file in a folder uses whatever provides a key.
type folderNeed struct {
	folder string
	key    source.Key
}

// newGoData indexes the files once, so that no question about a changed file has to search the graph.
func newGoData(g *graph.Graph, files []*graph.File) goData {
	data := goData{graph: g, ofEmbedders: map[folderNeed]bool{}, ofTests: map[folderNeed]bool{}}
	for _, file := range files {
		if file.Language != source.Go {
			continue
		}
		if file.Hazards&source.Embeds != 0 {
			addNeeds(data.ofEmbedders, file)
		}
		if file.Kind == datasets.Test {
			addNeeds(data.ofTests, file)
		}
	}
	return data
}

func addNeeds(needs map[folderNeed]bool, file *graph.File) {
	folder := path.Dir(file.Path)
	for _, key := range file.Links.Needs {
		needs[folderNeed{folder, key}] = true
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
			need := folderNeed{folder, key}
			if d.ofEmbedders[need] || (inTestdata && d.ofTests[need]) {
				return true
			}
		}
	}
	return false
}
