package train

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// CISkipModel holds the two techniques that predict whether a commit's author would have wanted a build.
// They learn from commits that are marked [ci skip], of which most datasets have too few.
type CISkipModel struct {
	// Member is Abdalkareem20's forest, and Vocabulary holds the words of commit messages that it weighs.
	Member     models.Member
	Vocabulary []models.Term
	Saidani21  models.SkipRule
}

// CISkipProject returns a repository's commits as a project, in which a commit without [ci skip] is a failed build.
// It starts at the first marked commit, since before that the lack of a marker says nothing.
func CISkipProject(name string, commits []*datasets.Commit) *datasets.Project {
	commits = slices.SortedFunc(slices.Values(commits), func(a, b *datasets.Commit) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID))
	})
	project := &datasets.Project{Name: name, Commits: map[string]*datasets.Commit{}}
	for i, commit := range commits {
		project.Commits[commit.ID] = commit
		hasStarted := commit.MarkedSkip || len(project.Builds) > 0
		if hasStarted && infer.Judgeable(features.Fold(commit)) {
			build := datasets.Build{ID: int64(i), Commit: commit.ID, Failed: !commit.MarkedSkip}
			project.Builds = append(project.Builds, build)
		}
	}
	return project
}

// FitCISkip trains both techniques on projects that [CISkipProject] has made.
func FitCISkip(projects []*datasets.Project, seed uint64) (CISkipModel, error) {
	isEmpty := func(project *datasets.Project) bool { return len(project.Builds) == 0 }
	projects = slices.DeleteFunc(slices.Clone(projects), isEmpty)
	if len(projects) == 0 {
		return CISkipModel{}, errors.New("no commit of these repositories says [ci skip] or [skip ci]")
	}
	vocabulary := chooseVocabulary(projects)
	columns := features.Abdalkareem20Columns(vocabulary)
	set := newTrainingSet(projects, drawCommits(projects, vocabulary), seed)

	settings := trees.ForestSettings{Trees: 60, MinLeafRows: 5, Seed: seed}
	forest, err := learner{columns: columns, grow: settings.Fit}.crossFit(set)
	if err != nil {
		return CISkipModel{}, err
	}
	// The paper takes the majority of the forest's trees.
	forest.final.Threshold = 0.5
	return CISkipModel{Member: forest.final, Vocabulary: vocabulary, Saidani21: fitSaidani21(set, columns)}, nil
}

// drawCommits returns, by project, a sample with Abdalkareem20's columns for each commit.
func drawCommits(projects []*datasets.Project, vocabulary []models.Term) [][]Sample {
	extractor := features.NewExtractor(vocabulary)
	columns := extractor.Columns()
	wanted := features.Abdalkareem20Columns(vocabulary)
	samples := make([][]Sample, len(projects))
	for i, project := range projects {
		for place, build := range project.Builds {
			extracted := extractor.Extract(features.Fold(project.Commits[build.Commit]))
			row := pickColumns(extracted.Row, columns, wanted)
			samples[i] = append(samples[i], Sample{Build: place, Row: row, Failed: build.Failed, Weight: 1})
		}
	}
	return samples
}

// chooseVocabulary takes the commonest words of the commit messages.
// Each must occur in three projects, which keeps out the names of products and people.
func chooseVocabulary(projects []*datasets.Project) []models.Term {
	const size, minProjects = 100, 3
	commits := 0
	commitsWith := map[string]int{}
	projectsWith := map[string]int{}
	for _, project := range projects {
		commits += len(project.Builds)
		for word, count := range countCommitsByWord(project) {
			commitsWith[word] += count
			projectsWith[word]++
		}
	}
	maps.DeleteFunc(commitsWith, func(word string, _ int) bool {
		return projectsWith[word] < min(minProjects, len(projects))
	})
	commonestFirst := slices.SortedFunc(maps.Keys(commitsWith), func(a, b string) int {
		return cmp.Or(commitsWith[b]-commitsWith[a], cmp.Compare(a, b))
	})

	var vocabulary []models.Term
	for _, word := range commonestFirst[:min(len(commonestFirst), size)] {
		// This is scikit-learn's smoothed inverse document frequency.
		idf := math.Log(float64(1+commits)/float64(1+commitsWith[word])) + 1
		vocabulary = append(vocabulary, models.Term{Word: word, IDF: idf})
	}
	return vocabulary
}

func countCommitsByWord(project *datasets.Project) map[string]int {
	counts := map[string]int{}
	for _, build := range project.Builds {
		words := slices.Sorted(slices.Values(project.Commits[build.Commit].Terms))
		for _, word := range slices.Compact(words) {
			counts[word]++
		}
	}
	return counts
}
