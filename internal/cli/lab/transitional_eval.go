package lab

import (
	"context"
	"sync"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
	"github.com/cisave/cisave/train"
)

// foldsJob forwards train.go's call to eval.CrossValidate.
type foldsJob struct {
	corpus struct {
		sync.Once
		value *train.Corpus
	}
}

func (j *foldsJob) run(
	ctx context.Context, env cli.Env, experiment eval.Experiment, folds int, _ workers.Cluster, _ string,
) (*eval.Result, error) {
	executor := eval.InProcess{Corpus: j.corpus.value, Progress: progressBars(env)}
	return eval.CrossValidate(ctx, experiment, folds, executor)
}
