// Package checkout goes from a git checkout to its features and a decision, as `cisave decide` does.
//
// Start at [Decide]. It reads the files on disk, .cisave.toml and the recorded runs, and changes none of them.
package checkout

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/models"
)

// Options are like the flags of `cisave decide`. Any of them may be zero.
type Options struct {
	// Dir is any folder of the checkout.
	Dir string
	// Base is a revision that is known to have passed the whole suite. By default it is found in the history.
	Base string
	// History is the store's folder or file, or a hub's address.
	History string
	// Suite names the recorded runs to go by. Without it, they are those of `cisave run -- COMMAND`.
	Suite   string
	Command []string
	// PullRequest and Branch say what is being built, where no CI service does.
	PullRequest int64
	Branch      string
	// Model is a bundle's folder.
	Model string
	// Recall is the share of failing builds to aim to catch. At zero, the configuration decides.
	Recall float64
	// Features holds the values of a team's own features, by name.
	Features map[string]float64
	// Environment holds NAME=VALUE pairs. If it is nil, that of this process is used.
	Environment []string
}

// Decision is a plan, and what it was made from.
type Decision struct {
	infer.Plan
	// Explanation has each feature's value and its part in the risk. It is nil if the change could not be scored.
	Explanation *models.Explanation
	// Situation holds the change and the history. Pass it to [infer.Decide] to try another policy.
	// It is nil if the checkout or the bundle could not be read, and the plan's reasons then say why.
	Situation *infer.Situation
}

// Decide decides the change from the last tree that passed to the files on disk. Whatever keeps it from judging that
// change gives a plan to run everything. An error means that an option or the configuration is wrong.
func Decide(ctx context.Context, options Options) (Decision, error) {
	variables := options.Environment
	if variables == nil {
		variables = os.Environ()
	}
	decided, err := job.Decide(ctx, job.DecideOptions{
		Job: job.Job{
			Dir:         cmp.Or(options.Dir, "."),
			History:     options.History,
			Suite:       options.Suite,
			Branch:      options.Branch,
			PullRequest: options.PullRequest,
			Variables:   variables,
			Now:         time.Now,
		},
		Command: options.Command,
		Choices: job.Choices{Base: options.Base, ExplainRisk: true, Overrides: options.overrides()},
	})
	return Decision{Plan: decided.Plan.Plan, Explanation: decided.Explanation, Situation: decided.Situation}, err
}

func (o Options) overrides() config.Overrides {
	overrides := config.Overrides{Model: o.Model}
	if o.Recall != 0 {
		overrides.Recall = &o.Recall
	}
	for name, value := range o.Features {
		overrides.Features = append(overrides.Features, fmt.Sprintf("%s=%v", name, value))
	}
	return overrides
}
