package experiments

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/eval/study"
	"github.com/cisave/cisave/internal/cache"
)

// Study runs a study, and writes its report and answers. It keeps its work in the folder "cache" among the results.
func (w Workspace) Study(ctx context.Context, options study.Options) (*study.Findings, error) {
	cacheDir, err := w.studyCache(options)
	if err != nil {
		return nil, err
	}
	work, err := study.New(options, w.Projects, cacheDir)
	if err != nil {
		return nil, err
	}

	var byFold [][]study.Measurements
	if w.usesWorkers() {
		byFold, err = w.runStudyOnWorkers(ctx, options, cacheDir, work.FoldCount())
	} else {
		byFold, err = work.RunFolds(ctx, w.Progress)
	}
	if err != nil {
		return nil, err
	}

	findings := work.Answer(byFold, w.studyProvenance(options))
	if err := findings.Write(w.OutDir); err != nil {
		return nil, err
	}
	return findings, nil
}

// studyCache returns a folder that is particular to everything on which a study's models and replays depend.
func (w Workspace) studyCache(options study.Options) (cache.Dir, error) {
	// The dataset's fingerprint would not do, because mining again can change facts without changing it.
	digest, err := cache.Digest(store.Dataset(w.DataDir).Files(w.Projects)...)
	if err != nil {
		return "", err
	}
	inputs := fmt.Sprint(digest, options.Folds, options.Conditions)
	return cache.ForInputs(filepath.Join(w.OutDir, "cache"), inputs)
}

// studyProvenance adds the choice of questions to the command only after the run has been named. So questions that are
// asked one at a time give the same files as when they are asked together.
func (w Workspace) studyProvenance(options study.Options) report.Provenance {
	provenance := report.NewProvenance(w.Command, options.Seed, datasets.Fingerprint(w.Projects), w.Release)
	if len(options.Questions) < study.QuestionCount {
		numbers := make([]string, len(options.Questions))
		for i, question := range options.Questions {
			numbers[i] = strconv.Itoa(question)
		}
		provenance.Command += " --rq " + strings.Join(numbers, ",")
	}
	return provenance
}
