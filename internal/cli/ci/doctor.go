package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/status"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

// diagnosis lists what keeps a set-up from saving time, or limits it.
type diagnosis struct {
	Findings []finding `json:"findings"`

	// recognised holds the files that cisave takes for tests. It is nil if they could not be listed.
	recognised map[string]bool
}

type finding struct {
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

func (d *diagnosis) add(found bool, problem, remedy string) {
	if found {
		d.Findings = append(d.Findings, finding{problem, remedy})
	}
}

func doctorCommand(env cli.Env) *cobra.Command {
	var options jobOptions
	var format cli.Format
	cmd := &cobra.Command{
		Use:   "doctor [-- COMMAND...]",
		Short: "Say what keeps this set-up from saving time",
		Long:  "Doctor looks at the checkout, the CI job and the recorded runs. It exits with 0 whatever it finds.",
		RunE: cli.Action(func(ctx context.Context, command []string) error {
			d := diagnosis{Findings: []finding{}}
			if w, err := job.Open(ctx, options.job(env, command, nil)); err != nil {
				d.add(true, err.Error(), "nothing else can be checked until that is mended")
			} else {
				d.checkJob(ctx, env, w)
				d.checkHistory(ctx, env, options.placeOptions)
			}
			return errors.Join(options.check(), cli.Print(env, format, d, printDiagnosis))
		}),
	}
	options.addFlags(cmd)
	cmd.Flags().SetInterspersed(false)
	cli.FormatFlag(cmd, &format)
	return cmd
}

func printDiagnosis(out io.Writer, d diagnosis) {
	if len(d.Findings) == 0 {
		fmt.Fprintln(out, "nothing keeps this set-up from saving time")
	}
	for _, f := range d.Findings {
		fmt.Fprintf(out, "- %s\n  %s\n", cli.ForLog(f.Problem), cli.ForLog(f.Remedy))
	}
}

func (d *diagnosis) checkJob(ctx context.Context, env cli.Env, w *job.Workspace) {
	d.add(w.Off(), "CISAVE=off is set", "unset it")
	d.add(w.Config.Observe, "observe = true is set, so everything runs", "remove it once `cisave status` shows a miss rate that you accept")
	d.add(w.Protected(ctx) != "", "this job is never reduced: "+w.Protected(ctx), "that is as it should be on the default branch, whose runs make the bases")
	d.add(w.Unidentified() != "", "this job has no base of its own", w.Unidentified())
	d.add(w.Repo.Shallow, "the clone is shallow, so a base may be out of reach", "check out with full history (fetch-depth: 0, or GIT_DEPTH: 0)")
	if r := runners.Detect(w.Command); r == runner.Unknown && len(w.Command) > 0 {
		d.add(true, "cisave cannot narrow this command, and can only skip it whole", "call go test, pytest, jest, rspec, mvn or gradle directly, or use `cisave list`")
	}
	if _, _, err := (policyOptions{given: func(string) bool { return false }}).load(w, w.Config); err != nil {
		d.add(true, "the model cannot be used: "+err.Error(), "correct model or recall in .cisave.toml")
	}
	in, err := w.Inspect(ctx, job.Question{Now: env.Now(), ListTests: true})
	if err != nil {
		d.add(true, err.Error(), "until then, everything runs")
		return
	}
	dirty := in.Plan(infer.Plan{}, 1).Subject.Uncommitted
	d.add(dirty != "" && w.CI.Service != "", fmt.Sprintf("%q is not committed, so this job's runs are no base for their commits", dirty), remedyUncommitted)
	d.add(len(in.Request.Tests) == 0, "cisave recognises no test file here, so only harmless changes can be skipped", "it traces Go, Python, JavaScript, TypeScript, Ruby and Java")
	d.recognised = in.RecognisedTests()
	d.checkReach(w.TypicalReach(in), len(in.Request.Tests))
	// Without the command, this is not the suite that `cisave run` records.
	d.add(in.Request.NoBase != "" && w.Unidentified() == "" && (len(w.Command) > 0 || w.Job.Suite != ""), "as things stand, everything would run", in.Request.NoBase)
}

// A suite is worth a finding if this share of it always runs. One with fewer files has little to leave out.
const (
	mostOfASuite = 0.75
	fewestFiles  = 4
)

func (d *diagnosis) checkReach(typical job.Reach, files int) {
	const problem = "a change to one source file typically runs %d of %d test files, or %.0f%% of the tests; %q: %s"
	const remedy = "keep such code out of what most tests load, or accept some risk with --recall or --time"
	d.add(typical.Share >= mostOfASuite && files >= fewestFiles,
		fmt.Sprintf(problem, typical.Files, files, 100*typical.Share, typical.Example, typical.Reason), remedy)
}

// checkProofs looks at a suite's last full pass, which is all that can vouch for a test.
func (d *diagnosis) checkProofs(name string, details []history.Details) {
	proofs := history.Proofs(details...)
	if len(proofs) == 0 {
		d.add(true, name+"its last full pass reported no test's file, so no test can be left out",
			"call a runner that cisave can narrow, or give `record` the runner's reports")
		return
	}
	counts := history.TestCounts(details...)
	alwaysRuns := map[string]bool{}
	for file := range counts {
		if proofs[file] != infer.AllPassed || (d.recognised != nil && !d.recognised[file]) {
			alwaysRuns[source.TestUnit(file)] = true
		}
	}
	seconds := map[string]float64{}
	for _, run := range details {
		maps.Copy(seconds, run.FileSeconds())
	}
	var tests, allTests int
	var time, allTime float64
	example := ""
	for _, file := range slices.Sorted(maps.Keys(counts)) {
		allTests += counts[file]
		allTime += seconds[file]
		if alwaysRuns[source.TestUnit(file)] {
			tests += counts[file]
			time += seconds[file]
			example = cmp.Or(example, file)
		}
	}
	const problem = "%s%d of %d tests, which take %.0f%% of the time, always run, such as those in %q: " +
		"their files were not seen to pass in full, or are not named as tests usually are"
	share := time / max(allTime, 0.001)
	d.add(2*tests > allTests || (share > mostOfASuite && allTime >= 1),
		fmt.Sprintf(problem, name, tests, allTests, 100*share, example),
		"move tests that are skipped or filtered out to files of their own; give `go test` -json, which shows skips")
}

const remedyUncommitted = "list files that the pipeline writes in .gitignore, or under ignore in .cisave.toml"

var guardRemedies = map[infer.GuardName]string{
	infer.GuardUnknownFiles: "list files that this suite never reads under ignore in .cisave.toml, or declare its inputs",
	infer.GuardBuildFiles:   "if those are another suite's, declare this one's inputs in .cisave.toml",
	infer.GuardOldBase:      "run the suite on the default branch at least weekly, and keep that history",
	infer.GuardOpenFailure:  "mend the failing or flaky tests",
	infer.GuardFailedTests:  "mend the flaky tests, or lower recent_failure_days",
	infer.GuardRerun:        "if these are different jobs, give each its own --suite NAME",
	infer.GuardOff:          "unset CISAVE",
}

func (d *diagnosis) checkHistory(ctx context.Context, env cli.Env, place placeOptions) {
	err := place.withStore(ctx, env, sqlite.Open, func(store *sqlite.Store) error { return d.checkStore(ctx, store) })
	switch {
	case errors.Is(err, history.ErrNoStore):
		d.add(true, "no run has been recorded, so there is no base",
			"use `cisave run` on the default branch too, and keep the store between jobs")
	case err != nil:
		d.add(true, err.Error(), "restore the store or delete it to start afresh; or, for a hub, check its address and token")
	}
}

func (d *diagnosis) checkStore(ctx context.Context, store *sqlite.Store) error {
	runs, err := store.Runs(ctx)
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return history.ErrNoStore
	}
	const several = 5
	suites := history.BySuite(runs)
	once := 0
	for _, suite := range suites {
		if len(suite) == 1 {
			once++
		}
	}
	d.add(once >= several && 2*once > len(suites), fmt.Sprintf("%d of %d suites ran only once", once, len(suites)), "if a command differs from run to run, name its suite with --suite")
	for _, suite := range suites[:min(len(suites), 20)] {
		d.checkSuite(suite)
		passes := fullPasses(suite)
		if len(passes) == 0 {
			continue
		}
		details, err := store.Details(ctx, passes[len(passes)-1].RunIDs()...)
		if err != nil {
			return err
		}
		d.checkProofs(fmt.Sprintf("suite %q: ", suite[len(suite)-1].Suite.Label), details)
	}
	return nil
}

func fullPasses(runs []history.Run) []*history.Build {
	builds, _ := history.Builds(runs)
	return slices.DeleteFunc(builds, func(b *history.Build) bool {
		return b.Failed || b.Action() != infer.Run || b.First().Imported
	})
}

func (d *diagnosis) checkSuite(runs []history.Run) {
	s := status.Summarise(runs, history.FileLog{})
	name := fmt.Sprintf("suite %q: ", s.Suite.Label)
	total := s.Full + s.Partial + s.Skipped
	d.add(s.Incomplete > total, fmt.Sprintf("%s%d builds lack a shard", name, s.Incomplete), "merge every shard's store with `cisave history merge`")
	if total == 0 {
		return
	}
	passes := fullPasses(runs)
	anyPass := func(fits func(history.Run) bool) bool {
		return slices.ContainsFunc(passes, func(b *history.Build) bool { return fits(b.First()) })
	}
	switch {
	case len(passes) == 0:
		d.add(true, name+"no full run has passed", "record one with `cisave run`, or `cisave record --full`")
	case !anyPass(func(run history.Run) bool { return run.Uncommitted == "" }):
		d.add(true, fmt.Sprintf("%severy full run that passed had uncommitted files, such as %q", name, passes[len(passes)-1].First().Uncommitted), remedyUncommitted)
	case !anyPass(func(run history.Run) bool { return run.PullRequest == 0 }):
		d.add(true, name+"only pull requests have passed, so each new one starts without a base", "run it on the default branch too, and restore that history in pull requests")
	}
	d.add(runs[len(runs)-1].RanWhole, name+"its command runs whole, whatever the plan leaves out",
		"call a runner that cisave can narrow, and check any coverage threshold in a step of its own, after full runs")
	last := runs[len(runs)-1].Results
	d.add(2*last.Located < last.Tests, fmt.Sprintf("%sthe files of only %d of %d tests were found, so times and failures are lost", name, last.Located, last.Tests),
		"have the reporter write each test's file")

	const several = 5
	protected := 0
	for _, guard := range s.Guards {
		if guard.Name == infer.GuardProtected {
			protected = guard.Builds
		}
		d.add(guardRemedies[guard.Name] != "" && total >= several && 2*guard.Builds > total,
			fmt.Sprintf("%sthe guard %s fired in %d of %d builds", name, guard.Name, guard.Builds, total), guardRemedies[guard.Name])
	}
	d.add(total >= several && protected == total, name+"none of its builds was a pull request's", "run it on pull-request events, or pass --pull-request")
	d.add(total >= several && 2*s.Doubts > total, fmt.Sprintf("%s%d of %d builds could not be judged", name, s.Doubts, total), "the first reason in their logs says why")
	d.add(total >= several && 2*s.Unbounded > total, fmt.Sprintf("%s%d of %d changes could affect any test", name, s.Unbounded, total),
		"their logs name the file; keep set-up files from importing the whole project")
}
