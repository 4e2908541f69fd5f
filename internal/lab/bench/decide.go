//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/cisave/cisave/infer"
)

// decideCommand decides a pull request with a project's last commit.
func (b *bench) decideCommand(project project, store string) []string {
	return []string{
		b.cisave, "decide", "-C", project.dir, "--history", store,
		"--suite", suiteName, "--pull-request", "1000000", "--format", "json",
	}
}

// checkPlan keeps a shortcut, such as running everything in doubt, from passing for speed.
func (b *bench) checkPlan(decided usage, project project) {
	var plan infer.Plan
	b.check(json.Unmarshal([]byte(decided.stdout), &plan))
	if plan.Doubt || plan.Risk == nil || len(plan.Tests) != project.tests || plan.Tests[0].Seconds == nil {
		b.check(fmt.Errorf("decide did not judge the change: %q", plan.Reasons))
	}
}

func (b *bench) decide() {
	project := b.project(b.sized(5000))
	runs := b.sized(1000)
	_, model := b.embeddedGate()
	command := b.decideCommand(project, b.store(project, runs, 1))
	medians := b.alternate(
		command,
		b.decideCommand(project, b.store(project, 10*runs, 1)),
		b.peerCommand("score_one_row", model),
		b.peerCommand("score_one_row", model, "sklearn pandas pyarrow matplotlib dask"),
	)
	b.checkPlan(medians[0], project)
	b.checkPlan(medians[1], project)
	usual := medians[0].milliseconds()
	longHistory := figure{fmt.Sprintf("  with %d runs", 10*runs), medians[1].milliseconds()}
	python := figure{"Python with LightGBM", medians[2].milliseconds()}
	leanPython := figure{"that, without scikit-learn or pandas", medians[3].milliseconds()}
	cold := b.measure(append([]string{"env", "CISAVE_CACHE=off"}, command...)...)

	work := fmt.Sprintf("decide, %d files, %d tests, %d runs", project.files, project.tests, runs)
	b.compare(figure{work, usual}, python, milliseconds, 1.0/10)
	b.compare(figure{"  the same", usual}, leanPython, milliseconds, noTarget)
	b.compare(figure{"  with no cache", cold.milliseconds()}, python, milliseconds, noTarget)
	b.compare(longHistory, figure{fmt.Sprintf("%d runs", runs), usual}, milliseconds, 1.3)
	if program, err := os.Stat(b.cisave); err == nil {
		b.compare(figure{"  the program", float64(program.Size()) / 1e6}, figure{"the limit", 20}, megabytes, 1)
	}
}
