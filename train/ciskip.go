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

// CISkipModel is Abdalkareem20, a forest that predicts whether a commit's author would have wanted a build, and Saidani21, a rule for the same.
// Most datasets have too few [ci skip] commits to train their own.
type CISkipModel struct {
	Member     models.Member
	Vocabulary []models.Term
	Saidani21  models.SkipRule
}

// CISkipProject returns a repository's commits as a project in which a "failed"
// build is a commit without [ci skip]. It starts at the first marked commit:
// before that, the lack of a marker says nothing.
func CISkipProject(name string, commits []*datasets.Commit) *datasets.Project {
	commits = slices.SortedFunc(slices.Values(commits), func(a, b *datasets.Commit) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID))
	})
	project := &datasets.Project{Name: name, Commits: map[string]*datasets.Commit{}}
	for i, commit := range commits {
		project.Commits[commit.ID] = commit
		if (commit.MarkedSkip || len(project.Builds) > 0) && infer.Judgeable(features.Fold(commit)) {
			project.Builds = append(project.Builds, datasets.Build{ID: int64(i), Commit: commit.ID, Failed: !commit.MarkedSkip})
		}
	}
	return project
}

// FitCISkip trains both on the results of CISkipProject.
func FitCISkip(projects []*datasets.Project, seed uint64) (CISkipModel, error) {
	projects = slices.DeleteFunc(slices.Clone(projects), func(p *datasets.Project) bool { return len(p.Builds) == 0 })
	if len(projects) == 0 {
		return CISkipModel{}, errors.New("no commit of these repositories says [ci skip] or [skip ci]")
	}
	vocabulary := chooseVocabulary(projects)
	extractor := features.NewExtractor(vocabulary)
	wanted := features.Abdalkareem20Columns(vocabulary)
	columns := extractor.Columns()
	samples := make([][]Sample, len(projects))
	for p, project := range projects {
		for i, build := range project.Builds {
			row := extractor.Extract(features.Fold(project.Commits[build.Commit])).Row
			samples[p] = append(samples[p], Sample{Build: i, Row: pick(row, columns, wanted), Failed: build.Failed, Weight: 1})
		}
	}
	forest := learner{columns: wanted, grow: trees.ForestSettings{Trees: 60, MinLeafRows: 5, Seed: seed}.Fit}
	result, err := forest.crossFit(samples, newSplit(projects, seed), seed)
	result.final.Threshold = 0.5 // The original takes the forest's majority.
	return CISkipModel{result.final, vocabulary, fitSaidani21(samples, wanted, newSplit(projects, seed), seed)}, err
}

// chooseVocabulary takes the commonest terms. Each must occur in three projects,
// which keeps out the names of products and people.
func chooseVocabulary(projects []*datasets.Project) []models.Term {
	const size, minProjects = 100, 3
	inCommits := map[string]int{}
	inProjects := map[string]int{}
	commits := 0
	for _, project := range projects {
		seen := map[string]bool{}
		for _, build := range project.Builds {
			commits++
			for _, term := range slices.Compact(slices.Sorted(slices.Values(project.Commits[build.Commit].Terms))) {
				inCommits[term]++
				if !seen[term] {
					seen[term] = true
					inProjects[term]++
				}
			}
		}
	}
	maps.DeleteFunc(inCommits, func(term string, _ int) bool { return inProjects[term] < min(minProjects, len(projects)) })
	words := slices.SortedFunc(maps.Keys(inCommits), func(a, b string) int { return cmp.Or(inCommits[b]-inCommits[a], cmp.Compare(a, b)) })
	var vocabulary []models.Term
	for _, word := range words[:min(len(words), size)] {
		// scikit-learn's smoothed formula.
		vocabulary = append(vocabulary, models.Term{Word: word, IDF: math.Log(float64(1+commits)/float64(1+inCommits[word])) + 1})
	}
	return vocabulary
}
