package features

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
)

// unreached is the distance of a test that the import graph does not link to the change.
const unreached = 20

// exposure relates one test to the commits that it has not yet run on. All is NaN if those are unknown.
type exposure struct {
	distance, changed            float64
	nameLikeness, folderLikeness float64
	// coverage is the weighted share of the words in the test's path that are in any changed path.
	coverage float64
	// fileLink and folderLink grow with the test's onsets after changes to the same files and folders.
	fileLink, folderLink float64
}

// growingChange takes in commits from the newest back.
type growingChange struct {
	history        *TestHistory
	keys           map[string]bool // paths and folders
	incomplete     bool
	names, folders nameIndex
	inPaths        []bool // by word
	// These are by test number.
	distances              []float64
	fileLinks, folderLinks []float64
	// folderLikeness is by folder number, and NaN until it is needed.
	folderLikeness []float64
}

// exposures gives each test its own change, which is how a test that was skipped carries one.
func (h *TestHistory) exposures(tests []*testRecord, commits []*datasets.Commit) []exposure {
	nan := math.NaN()
	exposures := slices.Repeat([]exposure{{nan, nan, nan, nan, nan, nan, nan}}, len(tests))
	if len(commits) == 0 {
		return exposures
	}
	change := h.newGrowingChange()
	waiting := make([]int, len(tests))
	for i := range waiting {
		waiting[i] = i
	}
	for c := len(commits) - 1; len(waiting) > 0; c-- {
		change.add(commits[c])
		var ranBefore testSet
		if c > 0 {
			ranBefore = h.ranAt[commits[c-1].ID]
		}
		waiting = slices.DeleteFunc(waiting, func(i int) bool {
			done := c == 0 || ranBefore.has(tests[i])
			if done {
				exposures[i] = change.exposure(tests[i])
			}
			return done
		})
	}
	return exposures
}

func (h *TestHistory) newGrowingChange() *growingChange {
	weights := make([]float64, len(h.words.having))
	for w, having := range h.words.having {
		weights[w] = h.words.weight(having)
	}
	return &growingChange{
		history: h, keys: map[string]bool{}, names: nameIndex{weights: weights}, folders: nameIndex{weights: weights}, inPaths: make([]bool, len(weights)),
		distances: slices.Repeat([]float64{unreached}, len(h.tests)), fileLinks: make([]float64, len(h.tests)), folderLinks: make([]float64, len(h.tests)),
	}
}

func (g *growingChange) add(commit *datasets.Commit) {
	words := &g.history.words
	g.incomplete = g.incomplete || commit.Incomplete
	g.folderLikeness = slices.Repeat([]float64{math.NaN()}, len(words.folders))
	for _, reach := range commit.Reach {
		if t := g.history.byName[reach.Test.Path]; t != nil {
			g.distances[t.number] = min(g.distances[t.number], float64(reach.Distance))
		}
	}
	for _, file := range commit.Files {
		if RulesFor(file) != NoRule || !g.addKey(file.Path, g.fileLinks) {
			continue
		}
		folder, base := path.Split(file.Path)
		known, unknown := words.look(strings.TrimSuffix(base, path.Ext(base)))
		g.names.add(known, float64(unknown)*words.weight(0))
		if g.addKey(folderKey(file.Path), g.folderLinks) {
			// Words such as "main" are in no test's folder, and would make every folder look unlike.
			ofFolder, _ := words.look(folder)
			g.folders.add(ofFolder, 0)
			known = append(known, ofFolder...)
		}
		for _, w := range known {
			g.inPaths[w] = true
		}
	}
}

// addKey reports whether the path or folder is new to the change.
func (g *growingChange) addKey(key string, links []float64) bool {
	if g.keys[key] {
		return false
	}
	g.keys[key] = true
	if l := g.history.links[key]; l != nil {
		for t, onsets := range l.onsets {
			links[t.number] += onsets / float64(l.changes+2)
		}
	}
	return true
}

func (g *growingChange) exposure(t *testRecord) exposure {
	folderLikeness := &g.folderLikeness[t.name.folder]
	if math.IsNaN(*folderLikeness) {
		*folderLikeness = g.folders.best(g.history.words.folders[t.name.folder])
	}
	var covered, all float64
	for _, words := range [][]word{t.name.words, g.history.words.folders[t.name.folder]} {
		for _, w := range words {
			covered += g.names.weights[w] * Bit(g.inPaths[w])
			all += g.names.weights[w]
		}
	}
	e := exposure{
		coverage: covered / max(all, 1e-9),
		distance: g.distances[t.number], changed: Bit(g.distances[t.number] == 0),
		nameLikeness: g.names.best(t.name.words), folderLikeness: *folderLikeness, fileLink: g.fileLinks[t.number], folderLink: g.folderLinks[t.number],
	}
	if g.incomplete && e.distance > 0 {
		e.distance = math.NaN()
	}
	return e
}
