package job

// This file has both halves of a run through a wrapper, such as `npm test`. See package wrapper for how they meet.
//
// The wrapper is a suite that can only run or be skipped. Each run of a runner inside it is a suite of its own.

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/job/wrapper"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

// cachingWrappers holds the programs that keep a task's result, by a variable that they give the task.
// They would take a partial run for a whole one, and replay it on the default branch.
var cachingWrappers = map[string]string{
	"TURBO_HASH": "Turborepo", "NX_TASK_HASH": "Nx", "MOON_TARGET": "moon", "LAGE_PACKAGE_NAME": "Lage",
}

// outerJob is what the job that runs a wrapper tells those inside it.
type outerJob struct {
	Root, History, SuiteName, Branch string
	PullRequest                      int64
	Suite                            history.Suite
	// Variables holds the job's own. A wrapper may hide those of the CI service from its runner.
	Variables []string
	Choices   Choices
	Verbosity Verbosity
	// WhyFull is as in an [Inside].
	WhyFull string
	// Retest, unless nil, holds the only tests to run. Nothing is then decided or recorded.
	Retest *Only
}

// mayWrap reports whether the command may be a wrapper, whose runners may be narrowed or traced.
func (x *execution) mayWrap(selection runner.Selection) bool {
	isOwnDecision := x.workspace != nil && !x.workspace.IsOff() && x.options.PlanFile == ""
	return x.runner == runner.Unknown && isOwnDecision && !selection.SkipBuild && x.options.Executable != ""
}

// openHooks has a session's command hand its runners over to cisave. It adds the job's own facts to the settings.
func (j Job) openHooks(w *workspace.Workspace, session *runner.Session, settings outerJob) (*wrapper.Outer, error) {
	settings.Root = session.Root
	settings.SuiteName = w.SuiteName
	settings.Branch = w.Branch
	settings.PullRequest = w.PullRequest
	settings.Suite = w.Suite()
	settings.Variables = j.Variables
	settings.Verbosity = j.Log.verbosity()
	// The runners may start in any folder.
	settings.History = w.History
	if !strings.Contains(w.History, "://") {
		settings.History = workspace.RealPath(w.History)
	}
	if model := &settings.Choices.Model; *model != "" {
		*model = workspace.RealPath(*model)
	}

	outer, err := wrapper.Open(&session.Process, wrapper.Options{
		Executable: j.Executable,
		Command:    w.Command,
		IsRunner:   func(command []string) bool { return runners.Detect(command) != runner.Unknown },
		Settings:   settings,
		Messages:   j.Stderr,
	})
	if err != nil {
		return nil, err
	}
	session.Commands = [][]string{outer.Command}
	return outer, nil
}

// addHooks opens the hooks for the session. It returns a function to call afterwards.
func (x *execution) addHooks() (closeHooks func()) {
	session := x.session
	settings := outerJob{Choices: x.options.Choices}
	// The wrapper has caught up only once all of its runners have run in full together.
	if slices.Contains(x.plan.Guards, infer.GuardCatchUp) {
		settings.WhyFull = "the command that has started this runner is due for a full run"
	}
	outer, err := x.options.openHooks(x.workspace, session, settings)
	if err != nil {
		x.options.Log.notef("the command runs whole, since no runner can be reached through it: %v", err)
		return func() {}
	}

	closeHooks = sync.OnceFunc(func() { x.inner = outer.Close() })
	session.Finish = func(code int) (int, error) {
		closeHooks()
		x.takeInnerReports(code)
		return code, nil
	}
	return closeHooks
}

func (x *execution) takeInnerReports(code int) {
	const unreached = "no test runner that cisave knows was reached through it; one in another container cannot be"
	whyWhole := ""
	leavesOut, hasFailed := false, false
	for _, report := range x.inner {
		whyWhole = cmp.Or(whyWhole, report.WhyWhole)
		leavesOut = leavesOut || report.LeavesOut
		hasFailed = hasFailed || !report.Passed
	}
	switch {
	case len(x.inner) == 0:
		x.options.Log.detailf("the command ran whole: %s", unreached)
	case leavesOut && code != 0 && !hasFailed:
		const reason = "a later step failed, and may need all of the tests, as a check of coverage does"
		x.options.Log.notef("running the command again, whole: %s", reason)
		x.session.RerunPlain(reason)
		x.inner = nil
	case whyWhole != "":
		x.options.Log.notef("a runner ran whole: %s", whyWhole)
	}
}

// innerLeftTestsOut reports whether the command is a wrapper in which some runner was narrowed or skipped.
func (x *execution) innerLeftTestsOut() bool {
	return slices.ContainsFunc(x.inner, func(report wrapper.Report) bool { return report.LeavesOut })
}

// noteSkippedTests passes the skipped tests on from a runner to its wrapper, whose own record has no tests.
// They say whether the wrapper's pass may stand for a run on another line.
func (x *execution) noteSkippedTests(record *history.Record) {
	for test := range history.SkippedTests(record.Details) {
		x.skipped = append(x.skipped, workspace.Digest(record.Suite.ID, test))
	}
	for _, report := range x.inner {
		record.Details.SkippedInside = append(record.Details.SkippedInside, report.Skipped...)
	}
	slices.Sort(record.Details.SkippedInside)
}

func (x *execution) innerOwnWork() []trace.Period {
	var periods []trace.Period
	for _, report := range x.inner {
		periods = append(periods, report.OwnWork...)
	}
	return periods
}

// WrappedOptions are the options of [RunWrapped].
type WrappedOptions struct {
	// Folder holds the hooks of the job that runs the wrapper.
	Folder string
	// Process has the runner's folder, variables and streams, and no root.
	runner.Process
	Command []string
	Now     func() time.Time
	// Speak sets the log and the announcements of a run, which must be written to messages.
	Speak func(options *RunOptions, messages io.Writer, verbosity Verbosity)
}

// RunWrapped is like [Run] for a runner that a hook has handed over. It returns the exit code.
// The runner runs as it is if it is none that cisave knows, or if the wrapper's job cannot be asked.
func RunWrapped(ctx context.Context, o WrappedOptions) (int, error) {
	began := o.Now()
	o.Variables = wrapper.WithoutHooks(o.Variables, o.Folder)
	o.Dir = workspace.RealPath(o.Dir)
	r := runners.Detect(o.Command)
	repo, err := git.Open(ctx, o.Dir)
	if r == runner.Unknown || err != nil {
		return o.runPlain(ctx)
	}
	o.Root = workspace.RealPath(repo.Root())
	link, answer, err := wrapper.Greet[outerJob](o.Folder, wrapper.Greeting{Key: o.key(r)})
	if err != nil {
		return o.runPlain(ctx)
	}

	outer := answer.Settings
	if reason := o.whyWhole(outer); reason != "" {
		code, err := o.runPlain(ctx)
		link.Close(wrapper.Report{WhyWhole: reason, Passed: code == 0 && err == nil})
		return code, err
	}
	options := o.runOptions(outer, o.suite(r, outer.Suite, answer.Earlier))
	if outer.Retest != nil {
		return options.retestWrapped(ctx, *outer.Retest, link)
	}
	o.Speak(&options, link, outer.Verbosity)

	result, err := Run(ctx, options)
	recorded := cmp.Or(result.Recorded, &history.Run{})
	link.Close(wrapper.Report{
		Suite:        history.Suite{ID: options.Inside.Suite.ID, Label: options.Inside.Suite.Label},
		Summary:      result.Summary,
		LeavesOut:    result.Action != infer.Run,
		Passed:       result.ExitCode == 0 && err == nil,
		TracesTests:  recorded.TracesTests,
		RunnerCaches: recorded.RunnerCaches,
		Skipped:      result.skipped,
		OwnWork:      []trace.Period{trace.PeriodOf(began, result.StartedAt), trace.PeriodOf(result.EndedAt, o.Now())},
	})
	return result.ExitCode, err
}

func (o WrappedOptions) whyWhole(outer outerJob) string {
	if o.Root != outer.Root {
		return "it works in another repository"
	}
	if o.Getenv("npm_lifecycle_script") == "wireit" {
		return "Wireit would keep a partial run as a whole one"
	}
	for variable, name := range cachingWrappers {
		if o.Getenv(variable) != "" {
			return name + " would keep a partial run as a whole one"
		}
	}
	return ""
}

// suite takes the wrapper's, and the number of runs with the same key that the wrapper has started before this one.
func (o WrappedOptions) suite(r runner.Runner, outer history.Suite, earlier int) workspace.InnerSuite {
	folder := o.FromRoot(o.Dir)
	setting := []workspace.Trait{
		{Name: "its wrapper", Value: outer.ID},
		{Name: "its folder", Value: folder},
		{Name: "its place in the wrapper", Value: strconv.Itoa(earlier)},
	}
	return workspace.InnerSuite{
		ID:     workspace.Digest("wrapped", outer.ID, o.key(r), strconv.Itoa(earlier)),
		Label:  fmt.Sprintf("%s (%s)", workspace.LabelIn(folder, r.Command()), outer.Label),
		Traits: workspace.Traits{Setting: append(setting, workspace.VariableTraits(o.Getenv)...), Command: o.words(r)},
	}
}

// key tells this run of a runner from others in the same wrapper.
func (o WrappedOptions) key(r runner.Runner) string {
	place := []string{r.Name(), o.FromRoot(o.Dir)}
	return workspace.Digest(slices.Concat(place, o.words(r), workspace.RunnerOptions(o.Getenv))...)
}

// words returns the command without the test files that a glob has put in it, and without the places of programs that
// are not the project's.
func (o WrappedOptions) words(r runner.Runner) []string {
	programWords := r.Match(o.Command)
	var words []string
	for i, word := range o.Command {
		_, err := os.Stat(filepath.Join(o.Root, o.FromRoot(word)))
		_, isTest := r.Unit(o.FromRoot(word))
		switch {
		case i >= programWords && isTest && err == nil:
		case filepath.IsAbs(o.PathInTrace(word)) && (i < programWords || isTest):
			words = append(words, filepath.Base(word))
		default:
			words = append(words, strings.ReplaceAll(word, o.Root+"/", ""))
		}
	}
	return words
}

func (o WrappedOptions) runOptions(outer outerJob, suite workspace.InnerSuite) RunOptions {
	return RunOptions{
		Job: Job{
			Dir: o.Dir, History: outer.History, Suite: outer.SuiteName,
			Branch: outer.Branch, PullRequest: outer.PullRequest,
			Variables: outer.Variables, Inside: &Inside{Suite: suite, WhyFull: outer.WhyFull, Variables: o.Variables},
			Now: o.Now, Stdin: o.Stdin, Stdout: o.Stdout, Stderr: o.Stderr,
		},
		Command: o.Command,
		Choices: outer.Choices,
	}
}

func (o WrappedOptions) runPlain(ctx context.Context) (int, error) {
	session := runner.Prepare(ctx, runner.Unknown, o.Command, runner.Selection{RunUnknown: true}, o.Process, nil)
	defer session.Close()
	outcome, err := session.Run(ctx)
	if err != nil {
		return 0, StartError{err}
	}
	return outcome.Code, nil
}
