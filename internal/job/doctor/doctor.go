// Package doctor finds what keeps a set-up of cisave from saving time.
//
// Start reading at [Diagnose]. The checks of the job and its checkout are in job.go, those of the recorded runs in
// history.go, and those of their traces in traces.go. For a suite without traces, reach.go estimates how many tests a
// typical change makes run.
package doctor

import (
	"context"

	"github.com/cisave/cisave/internal/job"
)

// Finding is something that keeps a set-up from saving time, or limits the saving.
type Finding struct {
	Problem string `json:"problem"`
	// Examples holds the files or tests that matter most, if the problem is about several.
	Examples []string `json:"examples,omitempty"`
	Remedy   string   `json:"remedy"`
}

// diagnosis collects the findings.
type diagnosis struct {
	findings []Finding
	// own is the job's own suite or, if the job does not tell that, the one that ran last. It may be zero.
	own suite
	// canTrace means that the job has a command whose tests a run would trace.
	canTrace bool
}

func (d *diagnosis) add(problem, remedy string) {
	d.findings = append(d.findings, Finding{Problem: problem, Remedy: remedy})
}

// Diagnose looks at a job, its checkout and the recorded runs. The test command may be nil.
// Whatever keeps it from checking something is itself a finding. The result is never nil.
func Diagnose(ctx context.Context, j job.Job, command []string) []Finding {
	d := &diagnosis{findings: []Finding{}}
	w, err := j.Open(ctx, command, nil)
	if err != nil {
		d.add(err.Error(), "nothing else can be checked until that is mended")
		return d.findings
	}

	recorded, historyErr := readHistory(ctx, w)
	d.own = recorded.suiteOf(w)
	d.checkJob(ctx, w)
	d.checkCommand(command)
	d.checkInterpreter(ctx, j, w)
	d.checkModel(w)
	d.checkCheckout(ctx, w, j.Now())
	d.checkHistory(recorded, historyErr)
	d.checkObstacles(ctx, j, w)
	return d.findings
}
