package insight

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Explanation is what a trace says of a test or a file, with the files as they are on disk.
// It takes the installed packages and the variables to be as they were.
type Explanation struct {
	Suite string `json:"suite"`
	// OtherSuites holds those that have traces too, unless the user has named one.
	OtherSuites []string `json:"other_suites"`
	// Traced is false for a command that was only watched.
	Traced bool `json:"traced"`
	// Evidence is the run whose trace the files are compared with.
	Evidence EvidenceRun `json:"evidence"`
	// Action and Reasons are those of the plan that `cisave run` would follow.
	Action  infer.Action `json:"action"`
	Reasons []string     `json:"reasons"`

	// Tests holds those that were asked about, or those in the file that was.
	Tests []Group `json:"tests"`
	// File is nil if a test was asked about.
	File  *FileReport `json:"file,omitempty"`
	Notes []string    `json:"notes"`
}

// EvidenceRun is a run that has passed.
type EvidenceRun struct {
	Commit string    `json:"commit"`
	RanAt  time.Time `json:"ran_at"`
	// Full is false for a narrowed run, whose trace builds on that of the run at FullRunAt.
	Full      bool      `json:"full"`
	FullRunAt time.Time `json:"full_run_at"`
}

// explainer holds the state of one call of [Explain].
type explainer struct {
	job.Forecast
	judge *evidence.Judge
	// known holds the trace's test files, as they are without a change.
	known  []*reach.TestFile
	result *Explanation
}

// Explain answers for a file, or for a test that is given as "path::name".
// The path starts from the job's folder or from the repository's root.
func Explain(ctx context.Context, j job.Job, subject string) (*Explanation, error) {
	opened, err := j.Open(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	suite, others, err := chooseSuite(ctx, opened)
	if err != nil {
		return nil, err
	}
	w := opened.StandingInFor(suite)
	forecast, err := j.Foresee(ctx, w)
	if errors.Is(err, job.ErrNoTraces) {
		return nil, fmt.Errorf("no trace of the suite %q can vouch on this branch; %s", suite.Label, howToTrace)
	}
	if err != nil {
		return nil, fmt.Errorf("the trace of the suite %q cannot be read: %w; %s", suite.Label, err, howToTrace)
	}
	if problem := forecast.Trace.Problem; problem != "" {
		return nil, fmt.Errorf("everything runs, since the suite %q was not traced: %s", suite.Label, problem)
	}

	x := newExplainer(w, forecast)
	x.result.OtherSuites = append(x.result.OtherSuites, others...)
	given, name, isTest := strings.Cut(subject, "::")
	file, err := x.locate(w, given)
	if err != nil {
		return nil, err
	}
	if isTest {
		return x.result, x.explainTest(file, name)
	}
	x.result.Tests = x.groupsOf(file, x.casesIn(file))
	x.explainFile(file)
	return x.result, nil
}

func newExplainer(w *workspace.Workspace, forecast job.Forecast) *explainer {
	build := forecast.Build
	x := &explainer{Forecast: forecast, judge: evidence.NewJudge(forecast.Trace, w.Config.WhyDeclared)}
	x.known = x.judge.Of(evidence.Difference{IsInstalled: true}).Files
	x.result = &Explanation{
		Suite:       w.Suite().Label,
		OtherSuites: []string{},
		Traced:      forecast.Trace.Runner != "",
		Evidence:    EvidenceRun{build.Commit, build.RanAt, build.Full, forecast.Trace.FullRunAt},
		Action:      forecast.Plan.Action,
		Reasons:     mainReasons(forecast.Plan.Plan),
		Notes:       []string{},
	}
	if slices.ContainsFunc(forecast.Difference.Files, isManifest) && forecast.Plan.Action != infer.Run {
		x.notef("A build or lock file has changed. If that changes what is installed, everything runs.")
	}
	return x
}

// mainReasons returns a plan's guards, and its doubt or its sentence about the tests. The rest is about the risk.
func mainReasons(plan infer.Plan) []string {
	count := len(plan.Guards)
	isForGuardsAlone := count > 0 && plan.Action == infer.Run && !plan.Doubt && !plan.Unbounded
	if !isForGuardsAlone {
		count++
	}
	return plan.Reasons[:min(len(plan.Reasons), count)]
}

func (x *explainer) notef(format string, args ...any) {
	x.result.Notes = append(x.result.Notes, fmt.Sprintf(format, args...))
}

// locate returns a path from the repository's root.
// A runner may name its tests from a folder of its own, so the end of only one test file's path will do too.
func (x *explainer) locate(w *workspace.Workspace, given string) (string, error) {
	given = filepath.ToSlash(given)
	candidates := []string{path.Join(w.Folder, given), path.Clean(given)}
	if filepath.IsAbs(given) {
		candidates = []string{x.Checkout.FromRoot(workspace.RealPath(given))}
	}
	if i := slices.IndexFunc(candidates, x.isKnownFile); i >= 0 {
		return candidates[i], nil
	}

	var matches []string
	for _, file := range x.known {
		if strings.HasSuffix(file.Path, "/"+path.Clean(given)) {
			matches = append(matches, file.Path)
		}
	}
	if len(matches) > 1 {
		return "", fmt.Errorf("%q may be any of %q; give the path from the repository's root", given, matches)
	}
	if len(matches) == 0 {
		return "", fmt.Errorf("neither git nor the trace has a file %q; give a file's path, or PATH::NAME", given)
	}
	return matches[0], nil
}

func (x *explainer) isKnownFile(file string) bool {
	// A test may have opened a folder, which is then among the inputs.
	if info, err := fs.Stat(x.Checkout.Files(), file); err == nil && info.IsDir() {
		return false
	}
	t := x.Trace
	return x.Checkout.Tree[file] != "" || t.Tree[file] != "" || t.Sources[file] != nil || len(x.inputsOf(file)) > 0
}
