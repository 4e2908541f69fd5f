// Package study answers the nine research questions of HybridCISave's paper on a dataset.
//
// Each fold is fitted and replayed once for all the questions that are asked, and
// what it gave is kept in a folder, from which later questions draw.
package study

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/train"
)

// Settings are a study's choices.
type Settings struct {
	// Questions are numbered from 1 to [Questions], and rise.
	Questions []int
	Ablations []Ablation
	Folds     int
	// Target picks the setting that the report opens with.
	Target float64
	// OverheadSeconds is what each build is taken to spend on starting cisave, reading git and recording.
	OverheadSeconds float64
	replay.Conditions
}

// Questions is how many there are.
const Questions = 9

// Study is the work on one dataset.
type Study struct {
	Settings
	// judged holds the projects whose builds are decided, and folds each one's fold.
	judged   *train.Corpus
	folds    []int
	training func(fold int) *train.Corpus
	model    string
	kept     cache.Dir
	// quiet is held for reading by all work but timing, which nothing else may disturb.
	quiet sync.RWMutex
}

// New deals projects into folds or, if there is only one, trains on its first two thirds and judges the rest.
// kept must be particular to the data, the program, the folds and the conditions.
func New(settings Settings, projects []*datasets.Project, pretrained train.Pretrained, kept cache.Dir) (*Study, error) {
	s := &Study{Settings: settings, kept: kept}
	corpus := func(projects ...*datasets.Project) *train.Corpus {
		return train.NewCorpus(projects, pretrained, s.Seed)
	}
	if len(projects) > 1 {
		s.judged = corpus(projects...)
		s.folds = train.AssignFolds(projects, s.Folds, s.Seed)
		s.model = "cross-validated over projects"
		s.training = func(fold int) *train.Corpus { return s.judged.Without(fold, s.folds) }
		return s, nil
	}
	if len(projects) == 0 || len(projects[0].Builds) < 2 {
		return nil, errors.New("a study needs at least two builds; import more")
	}
	earlier := *projects[0]
	later := *projects[0]
	split := len(earlier.Builds) * 2 / 3
	earlier.Builds = earlier.Builds[:split]
	later.Builds = later.Builds[split:]
	training := corpus(&earlier)
	s.judged = corpus(&later)
	s.folds = []int{0}
	s.training = func(int) *train.Corpus { return training }
	s.model = fmt.Sprintf("trained on the project's first %d builds, which are not judged", split)
	return s, nil
}

func (s *Study) asks(questions ...int) bool {
	return slices.ContainsFunc(questions, func(q int) bool { return slices.Contains(s.Questions, q) })
}

// FoldCount is how many folds there are.
func (s *Study) FoldCount() int { return slices.Max(s.folds) + 1 }

// Findings are the answers of a study.
type Findings struct {
	Page    report.Page
	Answers []Answer
}

// Answer is that to one question.
type Answer struct {
	Number int
	report.Section
}

// Answer takes what RunFold gave for each fold. It needs only an outline of the projects.
func (s *Study) Answer(byFold [][]Measurements, provenance report.Provenance) *Findings {
	e := evidence{Study: s, measured: eval.ByProject(s.experiment(nil), byFold), bootstrap: compare.NewBootstrap(len(s.folds), s.Seed), curves: map[infer.Gate]*curve{}}
	arms := s.arms()
	e.metrics = e.result(arms).Metrics()
	findings := &Findings{}
	var sections []report.Section
	for _, q := range s.Questions {
		section := [Questions]func() report.Section{e.rq1, e.rq2, e.rq3, e.rq4, e.rq5, e.rq6, e.rq7, e.rq8, e.rq9}[q-1]()
		section.ID = fmt.Sprint("rq", q)
		section.Short = fmt.Sprint("RQ", q)
		section.Title = section.Short + ". " + section.Title
		findings.Answers = append(findings.Answers, Answer{q, section})
		sections = append(sections, section)
	}
	plain := e.result(slices.DeleteFunc(arms, func(a arm) bool { return a.ablation != nil || a.learner != nil }))
	metrics := plain.Metrics()
	metrics.Model = s.model
	findings.Page = report.Overview(plain, metrics, s.Target, sections...)
	findings.Page.Provenance, findings.Page.Conditions = provenance, append(findings.Page.Conditions, e.method())
	return findings
}

// evidence is what the answers are drawn from.
type evidence struct {
	*Study
	measured  []Measurements
	metrics   *eval.Metrics
	bootstrap compare.Bootstrap
	curves    map[infer.Gate]*curve
}

func (e evidence) method() string {
	if len(e.measured) < compare.MinProjects {
		return fmt.Sprintf("Intervals are over projects, and need %d. Without them, a difference may be chance.", compare.MinProjects)
	}
	return "Figures are medians over projects, with 95% intervals from a bootstrap over projects that picks the matched settings anew in each draw. " +
		"P is from Wilcoxon's signed-rank test, with Holm's correction within each table. The effect is the rank-biserial correlation, from -1 to +1. A finding says more or less only where the interval excludes zero."
}

func (e evidence) result(arms []arm) *eval.Result {
	result := &eval.Result{Experiment: e.experiment(arms), Results: make([]eval.ProjectResult, len(e.measured))}
	result.Settings = nil
	result.Arms = e.testArms()
	for _, a := range arms {
		for _, setting := range a.settings {
			setting.Gate = a.name()
			result.Settings = append(result.Settings, setting)
		}
		for p, m := range e.measured {
			result.Results[p].Builds = append(result.Results[p].Builds, m.Builds[a.name()]...)
		}
	}
	for p, m := range e.measured {
		result.Results[p].Tests = m.Tests
	}
	return result
}

// Version is the format of rqN.json.
const Version = 1

type answerFile struct {
	Version int `json:"format_version"`
	report.Provenance
	Question string                  `json:"question"`
	Finding  string                  `json:"finding"`
	Notes    []string                `json:"notes"`
	Tables   map[string]report.Table `json:"tables"`
}

func (f *Findings) file(a Answer) answerFile {
	file := answerFile{Version, f.Page.Provenance, a.Title, a.Finding, a.Notes, map[string]report.Table{}}
	for _, table := range a.Tables {
		file.Tables[table.Name] = table
	}
	return file
}

// Write puts the report in a folder, with rqN.json for each question.
func (f *Findings) Write(dir string) error {
	for _, a := range f.Answers {
		if err := atomicfile.Write(filepath.Join(dir, a.ID+".json"), func(w io.Writer) error { return json.NewEncoder(w).Encode(f.file(a)) }); err != nil {
			return err
		}
	}
	return f.Page.Write(dir)
}

// MarshalJSON gives a list of what each rqN.json holds.
func (f *Findings) MarshalJSON() ([]byte, error) {
	files := make([]answerFile, len(f.Answers))
	for i, a := range f.Answers {
		files[i] = f.file(a)
	}
	return json.Marshal(files)
}
