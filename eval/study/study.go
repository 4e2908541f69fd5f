package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/internal/tasks"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/train"
)

// QuestionCount is the number of the last research question.
const QuestionCount = 9

// Options are the choices that a study leaves to its user.
type Options struct {
	// Questions holds the numbers of those to answer, from 1 to [QuestionCount], in rising order.
	Questions []int
	// Ablations are studied as well as the paper's own.
	Ablations []Ablation
	// Folds is at least 2. A study of a single project ignores it.
	Folds int
	// Target picks the setting that the report opens with, as in [eval.Featured].
	Target float64
	// OverheadSeconds is what each build is assumed to spend on starting cisave, reading git and recording.
	OverheadSeconds float64
	replay.Conditions
}

// Cache keeps a study's models and replays, so that later questions need not work them out again. It must be safe for
// concurrent use. What it holds is valid only for one program, dataset, number of folds and set of conditions.
type Cache interface {
	// Get copies the value with the given name to where the target points, and reports whether there was one.
	// The study may change its copy.
	Get(name string, target any) bool
	// Put keeps a copy of a value, which is fit for encoding/gob.
	Put(name string, value any) error
}

// Study is the work on one dataset.
type Study struct {
	options Options
	cache   Cache

	// judged holds the projects whose builds are decided.
	judged *train.Corpus
	folds  eval.Folds
	// earlierBuilds is what a study of a single project trains on. With several projects it is nil.
	earlierBuilds *train.Corpus

	// processors is locked for writing by a fold that measures times, so that no other work disturbs it.
	// All other work locks it for reading.
	processors sync.RWMutex
}

// New divides the projects into folds. If there is only one project, the study trains on the first two thirds of its
// builds, and judges the rest. The store may be nil, but some models are then fitted more than once.
func New(options Options, projects []*datasets.Project, store Cache) (*Study, error) {
	for _, question := range options.Questions {
		if question < 1 || question > QuestionCount {
			return nil, fmt.Errorf("there is no question %d; they are 1 to %d", question, QuestionCount)
		}
	}
	if store == nil {
		store = cache.Dir("") // This keeps nothing.
	}

	study := &Study{options: options, cache: store}
	divide := study.divideByTime
	if len(projects) > 1 {
		divide = study.divideByProject
	}
	if err := divide(projects); err != nil {
		return nil, err
	}
	return study, nil
}

func (s *Study) divideByProject(projects []*datasets.Project) error {
	if s.options.Folds < 2 {
		return fmt.Errorf("a study of several projects needs at least 2 folds, not %d", s.options.Folds)
	}
	s.folds = train.AssignFolds(projects, s.options.Folds, s.options.Seed)
	var err error
	s.judged, err = eval.NewCorpus(projects, s.options.Seed)
	return err
}

// divideByTime takes at most one project.
func (s *Study) divideByTime(projects []*datasets.Project) error {
	if len(projects) == 0 || len(projects[0].Builds) < 2 {
		return errors.New("a study needs at least two builds; import more")
	}
	split := len(projects[0].Builds) * 2 / 3
	earlier := *projects[0]
	earlier.Builds = earlier.Builds[:split]
	later := *projects[0]
	later.Builds = later.Builds[split:]

	s.folds = eval.Folds{0}
	var err error
	s.earlierBuilds, err = eval.NewCorpus([]*datasets.Project{&earlier}, s.options.Seed)
	if err != nil {
		return err
	}
	s.judged, err = eval.NewCorpus([]*datasets.Project{&later}, s.options.Seed)
	return err
}

// trainingCorpus returns what a fold's models learn from.
func (s *Study) trainingCorpus(fold int) *train.Corpus {
	if s.earlierBuilds != nil {
		return s.earlierBuilds
	}
	return s.judged.Without(fold, s.folds)
}

// describeTraining says in the report where the models came from.
func (s *Study) describeTraining() string {
	if s.earlierBuilds != nil {
		builds := len(s.earlierBuilds.Projects[0].Builds)
		return fmt.Sprintf("trained on the project's first %d builds, which are not judged", builds)
	}
	return "cross-validated over projects"
}

// asks reports whether any of the questions is to be answered.
func (s *Study) asks(questions ...int) bool {
	return slices.ContainsFunc(questions, func(question int) bool {
		return slices.Contains(s.options.Questions, question)
	})
}

// FoldCount returns the number of folds, which is no more than that of the projects.
func (s *Study) FoldCount() int { return s.folds.Count() }

// ProgressLabel is the label that [Study.RunFolds] gives its progress.
const ProgressLabel = "folds"

// RunFolds calls [Study.RunFold] for each fold, on all the processors of this machine. progress may be nil.
func (s *Study) RunFolds(ctx context.Context, progress eval.Progress) ([][]Measurements, error) {
	return tasks.Run(ctx, progress, ProgressLabel, s.FoldCount(), s.RunFold)
}
