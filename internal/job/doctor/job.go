package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

const remedyUncommitted = "list files that the pipeline writes in .gitignore, or under ignore in .cisave.toml"

func (d *diagnosis) checkJob(ctx context.Context, w *workspace.Workspace) {
	if w.IsOff() {
		d.add("CISAVE=off is set", "unset it")
	}
	if w.Config.Observe {
		d.add("observe = true is set, so everything runs",
			"remove it once `cisave status` shows a miss rate that you accept")
	}
	if reason := w.WhyProtected(ctx); reason != "" {
		d.add("this job is never reduced: "+reason,
			"full runs make the bases; to reduce pushes to a branch too, name it under [branches] reduce")
	}
	if reason := w.WhyUnidentified(); reason != "" {
		d.add("this job has no base of its own", reason)
	}
	// A trace is compared by content, and needs no base.
	if w.Repo.Shallow && !d.own.isTraced() {
		d.add("the clone is shallow, so a base may be out of reach",
			"check out with full history (fetch-depth: 0, or GIT_DEPTH: 0)")
	}
}

func (d *diagnosis) checkCommand(command []string) {
	if len(command) > 0 && runners.Detect(command) == runner.Unknown {
		d.add("this command is narrowed only if it starts a runner that cisave knows, on this machine",
			"`cisave run` says whether it has reached one of "+job.NarrowableCommands("or"))
	}
}

func (d *diagnosis) checkModel(w *workspace.Workspace) {
	if err := loadModel(w); err != nil {
		d.add("the model cannot be used: "+err.Error(), "correct model or recall in .cisave.toml")
	}
}

func loadModel(w *workspace.Workspace) error {
	settings, err := w.Config.With(config.Overrides{})
	if err != nil {
		return err
	}
	_, err = settings.Load(w.Repo.Root())
	return err
}

// checkCheckout inspects the checkout as a decision would.
func (d *diagnosis) checkCheckout(ctx context.Context, w *workspace.Workspace, now time.Time) {
	inspection, err := w.Inspect(ctx, workspace.InspectOptions{Now: now})
	if err != nil {
		d.add(err.Error(), "until then, everything runs")
		return
	}
	// The other checks are about the base, which a trace replaces.
	if d.own.isTraced() {
		return
	}

	if file := inspection.Snapshot.Uncommitted; file != "" && w.CI.Service != "" {
		const problem = "%q is not committed, so this job's runs are no base for their commits"
		d.add(fmt.Sprintf(problem, file), remedyUncommitted)
	}

	if reason := inspection.Request.NoBase; reason != "" && isRecordedSuite(w) && w.WhyUnidentified() == "" {
		d.add("as things stand, everything would run", reason)
	}
}
