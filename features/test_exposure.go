package features

import (
	"math"
	"path"
	"slices"

	"github.com/cisave/cisave/datasets"
)

// unreached is the distance of a test that the import graph does not link to the change.
const unreached = 20

// exposure relates one test to the commits that it has not yet run on.
type exposure struct {
	// distance counts the imports between the test and the nearest changed file. changed is 1 if that is zero.
	distance, changed float64
	// These compare the words in the test's name and folder with those of the most similar changed path.
	nameLikeness, folderLikeness float64
	// coverage is the weighted share of the words in the test's path that are in any changed path.
	coverage float64
	// fileLink and folderLink grow with the test's onsets after changes to the same files and folders.
	fileLink, folderLink float64
}

func unknownExposure() exposure {
	unknown := math.NaN()
	return exposure{unknown, unknown, unknown, unknown, unknown, unknown, unknown}
}

// exposures measures each test against the commits since it last ran. So a test that was skipped is still exposed to
// the changes that it missed. The commits are given oldest first, and without any all values are NaN.
func (t *testRecords) exposures(tests []*testRecord, commits []*datasets.Commit) []exposure {
	exposures := slices.Repeat([]exposure{unknownExposure()}, len(tests))
	if len(commits) == 0 {
		return exposures
	}
	waiting := make([]int, len(tests))
	for i := range waiting {
		waiting[i] = i
	}

	change := t.newGrowingChange()
	for newest := len(commits) - 1; len(waiting) > 0; newest-- {
		change.add(commits[newest])
		var ranOnParent testSet
		if newest > 0 {
			ranOnParent = t.RanOn.get(commits[newest-1].ID)
		}
		stillWaiting := waiting[:0]
		for _, i := range waiting {
			if newest == 0 || ranOnParent.has(tests[i].Number) {
				exposures[i] = change.exposureOf(tests[i])
			} else {
				stillWaiting = append(stillWaiting, i)
			}
		}
		waiting = stillWaiting
	}
	return exposures
}

// growingChange is a change that takes in commits from the newest back.
type growingChange struct {
	suite *testRecords
	// keys holds the changed paths, and their folders.
	keys       map[string]bool
	incomplete bool

	// weights and inPaths are by word. inPaths says whether any changed path has the word.
	weights        []float64
	inPaths        []bool
	names, folders nameIndex

	// These are by test number.
	distances, fileLinks, folderLinks []float64
	// folderLikeness is by folder number, and NaN until it is needed.
	folderLikeness []float64
}

func (t *testRecords) newGrowingChange() *growingChange {
	weights := t.Words.weights()
	return &growingChange{
		suite:       t,
		keys:        map[string]bool{},
		weights:     weights,
		inPaths:     make([]bool, len(weights)),
		names:       nameIndex{weights: weights},
		folders:     nameIndex{weights: weights},
		distances:   slices.Repeat([]float64{unreached}, len(t.Records)),
		fileLinks:   make([]float64, len(t.Records)),
		folderLinks: make([]float64, len(t.Records)),
	}
}

func (g *growingChange) add(commit *datasets.Commit) {
	g.incomplete = g.incomplete || commit.Incomplete
	g.folderLikeness = slices.Repeat([]float64{math.NaN()}, len(g.suite.Words.Folders))
	for _, reach := range commit.Reach {
		if number, known := g.suite.Numbers[reach.Test.Path]; known {
			g.distances[number] = min(g.distances[number], float64(reach.Distance))
		}
	}
	for _, file := range commit.Files {
		if RulesFor(file) == NoRule && !g.keys[file.Path] {
			g.addFile(file.Path)
		}
	}
}

func (g *growingChange) addFile(file string) {
	lexicon := &g.suite.Words
	folder, base := path.Split(file)
	g.addKey(file, g.fileLinks)
	words, unknown := lexicon.lookUp(withoutExtension(base))
	g.names.add(words, float64(unknown)*lexicon.weight(0))

	if key := folderKey(file); !g.keys[key] {
		g.addKey(key, g.folderLinks)
		// Unknown words are ignored here. Those such as "main" are in no test's folder, and would make all look unlike.
		folderWords, _ := lexicon.lookUp(folder)
		g.folders.add(folderWords, 0)
		words = append(words, folderWords...)
	}
	for _, word := range words {
		g.inPaths[word] = true
	}
}

// addKey adds to links, by test number, how often the test began to fail after the path or folder had changed.
func (g *growingChange) addKey(key string, links []float64) {
	g.keys[key] = true
	link := g.suite.Links.get(key)
	for number, onsets := range link.Onsets {
		links[number] += onsets / float64(link.Changes+2)
	}
}

func (g *growingChange) exposureOf(test *testRecord) exposure {
	folderWords := g.suite.Words.Folders[test.Name.Folder]
	if math.IsNaN(g.folderLikeness[test.Name.Folder]) {
		g.folderLikeness[test.Name.Folder] = g.folders.bestLikeness(folderWords)
	}
	distance := g.distances[test.Number]
	changed := distance == 0
	if g.incomplete && !changed {
		distance = math.NaN()
	}
	return exposure{
		distance:       distance,
		changed:        Bit(changed),
		nameLikeness:   g.names.bestLikeness(test.Name.Words),
		folderLikeness: g.folderLikeness[test.Name.Folder],
		coverage:       g.coverage(test.Name.Words, folderWords),
		fileLink:       g.fileLinks[test.Number],
		folderLink:     g.folderLinks[test.Number],
	}
}

// coverage is zero for a test whose words have no weight.
func (g *growingChange) coverage(nameWords, folderWords []word) float64 {
	var covered, all float64
	for _, words := range [][]word{nameWords, folderWords} {
		for _, word := range words {
			covered += g.weights[word] * Bit(g.inPaths[word])
			all += g.weights[word]
		}
	}
	return covered / max(all, 1e-9)
}

// folderKey has a slash at its end, so that it differs from the path of any file.
func folderKey(file string) string { return path.Dir(file) + "/" }
