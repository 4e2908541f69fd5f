package culprit

// This file runs the command at one commit, and says what that shows of a test.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/reports"
)

// target is what a search follows. The zero value stands for the command as a whole.
type target struct{ id, file string }

// outcome is what one run shows of a target.
type outcome int

const (
	// unknown means that the run did not ask for the target.
	unknown outcome = iota
	passed
	failed
	// absent means that the commit has no such test, or skips it.
	absent
	untestable
)

// probe is one run of the command.
type probe struct {
	// asked holds the targets that it was narrowed to. It is nil if it left out no test of its files.
	asked map[target]bool
	// files is nil if it was of the whole command. It says of each file whether the commit has that.
	files map[string]bool
	// isSetUp is false if the set-up failed, so that nothing ran.
	isSetUp bool
	results runner.Results
	// outcomes is by the ID of a test, and filesThatPass holds those in which some test has passed.
	outcomes      map[string]reports.Outcome
	filesThatPass map[string]bool
}

func (p *probe) outcomeOf(t target) outcome {
	hasFile, askedForFile := p.files[t.file]
	reported := p.outcomes[t.id]
	switch {
	case !p.isSetUp:
		return untestable
	case reported == reports.Failed:
		return failed
	case reported == reports.Passed:
		return passed
	case p.files != nil && (!askedForFile || (p.asked != nil && !p.asked[t])):
		return unknown
	case t == target{} && p.results.Code == 0:
		return passed
	case t == target{}:
		return failed
	case p.results.Code == 0 || reported == reports.Skipped || p.filesThatPass[t.file] || (askedForFile && !hasFile):
		return absent
	default:
		return untestable
	}
}

// failures returns the tests that failed. If none did but the command has, it returns the target for the command.
func (p *probe) failures() []target {
	var targets []target
	for _, test := range p.results.Tests {
		if test.Outcome() == reports.Failed {
			targets = append(targets, target{id: test.ID, file: test.File})
		}
	}
	if len(targets) == 0 && p.results.Code != 0 {
		return []target{{}}
	}
	return targets
}

// quickestFailures is like failures, but returns only the few that took least time.
func (p *probe) quickestFailures(count int) []target {
	seconds := map[string]float64{}
	for _, test := range p.results.Tests {
		seconds[test.ID] = test.Seconds
	}
	targets := p.failures()
	slices.SortStableFunc(targets, func(a, b target) int { return cmp.Compare(seconds[a.id], seconds[b.id]) })
	return targets[:min(count, len(targets))]
}

// casesOf returns the cases that some failed tests belong to. A test's name starts with that of its case.
// If the names of a file's cases are of another form, all of those that failed are returned.
func (p *probe) casesOf(targets []target) []runner.CaseResult {
	failedIn := map[string][]runner.CaseResult{}
	for _, result := range p.results.Cases {
		if result.Failed {
			name := runner.CaseResult{File: result.File, Name: result.Name}
			failedIn[result.File] = append(failedIn[result.File], name)
		}
	}
	var cases []runner.CaseResult
	for _, t := range targets {
		_, name, _ := strings.Cut(t.id, "::")
		isOfOther := func(result runner.CaseResult) bool { return !strings.HasPrefix(name, result.Name) }
		own := slices.DeleteFunc(slices.Clone(failedIn[t.file]), isOfOther)
		if len(own) == 0 {
			own = failedIn[t.file]
		}
		cases = append(cases, own...)
	}
	return cases
}

// prober runs the command at any commit.
type prober struct {
	options   Options
	workspace *workspace.Workspace
	visit     *git.Visit
	// current is the commit that is checked out and set up, or empty. setupFailure is empty if that went well.
	current, setupFailure string

	// only says which tests to run, and asked is as in a probe.
	only  job.Only
	asked map[target]bool
	// probes is by commit.
	probes  map[string][]*probe
	runs    int
	seconds float64
}

func newProber(options Options, w *workspace.Workspace) *prober {
	return &prober{options: options, workspace: w, probes: map[string][]*probe{}}
}

// narrowTo has later runs leave out all but some tests, which failed in a probe. If one has no file, they run all.
func (p *prober) narrowTo(targets []target, seenIn *probe) {
	p.runWhole()
	if slices.ContainsFunc(targets, func(t target) bool { return t.file == "" }) {
		return
	}
	p.asked = map[target]bool{}
	for _, t := range targets {
		p.asked[t] = true
		p.only.Files = append(p.only.Files, t.file)
	}

	isWanted := map[runner.CaseResult]bool{}
	for _, wanted := range seenIn.casesOf(targets) {
		isWanted[wanted] = true
	}
	p.only.SkipCases = map[string][]string{}
	for _, result := range seenIn.results.Cases {
		if !isWanted[runner.CaseResult{File: result.File, Name: result.Name}] {
			p.only.SkipCases[result.File] = append(p.only.SkipCases[result.File], result.Name)
		}
	}
}

func (p *prober) runWhole() {
	p.only = job.Only{}
	p.asked = nil
}

func (p *prober) isWhole() bool { return len(p.only.Files) == 0 }

// probeAt runs the command once, and keeps the result.
func (p *prober) probeAt(ctx context.Context, commit string) (*probe, error) {
	if err := p.moveTo(ctx, commit); err != nil {
		return nil, err
	}
	result := &probe{asked: p.asked, isSetUp: p.setupFailure == ""}
	hasAnyFile := false
	for _, file := range p.only.Files {
		if result.files == nil {
			result.files = map[string]bool{}
		}
		_, err := fs.Stat(p.workspace.Files(), file)
		result.files[file] = err == nil
		hasAnyFile = hasAnyFile || err == nil
	}
	if result.isSetUp && (hasAnyFile || p.isWhole()) {
		if err := p.runTests(ctx, result); err != nil {
			return nil, err
		}
	}
	p.probes[commit] = append(p.probes[commit], result)
	p.notef("%.12s: %s", commit, p.describe(result))
	return result, nil
}

func (p *prober) runTests(ctx context.Context, result *probe) (err error) {
	started := p.options.Now()
	result.results, err = p.options.Retest(ctx, p.workspace, p.only)
	p.runs++
	p.seconds += p.options.Now().Sub(started).Seconds()
	if err != nil {
		return err
	}
	if result.results.Cancelled {
		return job.ErrInterrupted
	}

	result.outcomes = map[string]reports.Outcome{}
	result.filesThatPass = map[string]bool{}
	for _, test := range result.results.Tests {
		// The runners in a wrapper may each report a test of one name.
		if result.outcomes[test.ID] != reports.Failed {
			result.outcomes[test.ID] = test.Outcome()
		}
		if test.Outcome() == reports.Passed {
			result.filesThatPass[test.File] = true
		}
	}
	return nil
}

func (p *prober) describe(result *probe) string {
	failures := result.failures()
	switch {
	case !result.isSetUp:
		return "the set-up failed: " + p.setupFailure
	case len(failures) == 0:
		return "passed"
	case failures[0] == target{}:
		return fmt.Sprintf("the command failed with status %d", result.results.Code)
	case len(failures) == 1:
		return failures[0].id + " failed"
	default:
		return fmt.Sprintf("%s and %d more failed", failures[0].id, len(failures)-1)
	}
}

// moveTo checks a commit out and sets it up, unless that has just been done.
func (p *prober) moveTo(ctx context.Context, commit string) error {
	if commit == p.current {
		return ctx.Err()
	}
	if err := p.visit.Switch(ctx, commit); err != nil {
		return err
	}
	p.current = commit
	p.setupFailure = ""
	if p.options.Setup == "" {
		return ctx.Err()
	}

	var printed bytes.Buffer
	output := io.MultiWriter(&printed, p.options.Stderr)
	process := runner.Process{Dir: p.options.Dir, Variables: p.options.Variables, Stdout: output, Stderr: output}
	command := []string{"sh", "-c", p.options.Setup}
	session := runner.Prepare(ctx, runner.Unknown, command, runner.Selection{RunUnknown: true}, process, nil)
	defer session.Close()
	ended, err := session.Run(ctx)
	if ended.Code != 0 {
		text := strings.TrimSpace(printed.String())
		lastLine := text[strings.LastIndex(text, "\n")+1:]
		p.setupFailure = fmt.Sprintf("status %d, %.200q", ended.Code, lastLine)
	}
	if ended.Cancelled {
		return job.ErrInterrupted
	}
	return err
}

// leave puts the checkout back. It first sets up the files that the user had, so that what is built is theirs.
func (p *prober) leave(ctx context.Context) error {
	if p.options.Setup != "" && p.current != "" {
		if err := p.moveTo(ctx, p.visit.Start); err != nil || p.setupFailure != "" {
			p.notef("what the set-up has built may be another commit's; run it again")
		}
	}
	return p.visit.End(ctx)
}

func (p *prober) notef(format string, args ...any) {
	if note := p.options.Log.Note; note != nil {
		note(fmt.Sprintf(format, args...))
	}
}
