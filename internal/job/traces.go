package job

// This file finds the trace that a decision is made from, and puts what it says into the request.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/config"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

// Findings are what a trace says of the files on disk.
type Findings struct {
	// Build is the pass that has left the trace.
	Build history.TracedBuild
	Trace *trace.Trace
	// Difference is what the verdict is about.
	Difference evidence.Difference
	Verdict    evidence.Verdict
}

// ErrNoTraces means that no pass of the suite that can vouch on this line has left a trace.
var ErrNoTraces = errors.New("no run of this suite has left a trace")

// checkout describes the files on disk and the job's environment, for package evidence.
func (j Job) checkout(
	ctx context.Context, w *workspace.Workspace, snapshot workspace.Snapshot, installed awaitedInstallation,
) (*evidence.Checkout, error) {
	checkout, err := w.Checkout(ctx, snapshot, j.commandProcess(w))
	if err != nil {
		return nil, err
	}
	checkout.Tracer, checkout.Installation = installed()
	return checkout, nil
}

// awaitedInstallation returns a command's tracer, and what the command runs with. They are zero if it has no tracer.
type awaitedInstallation func() (runner.Tracer, trace.Installation)

// startInspecting asks in the background what the workspace's command runs with, since that starts an interpreter.
// The caller must call the result.
func (j Job) startInspecting(ctx context.Context, w *workspace.Workspace) awaitedInstallation {
	installed := sync.OnceValues(func() (runner.Tracer, trace.Installation) {
		tracer, ok := runners.Detect(w.Command).(runner.Tracer)
		if !ok {
			return nil, trace.Installation{}
		}
		return tracer, installationOf(ctx, j.commandProcess(w), tracer, w.Command)
	})
	go installed()
	return installed
}

func installationOf(
	ctx context.Context, process runner.Process, tracer runner.Tracer, command []string,
) trace.Installation {
	words := tracer.Match(command)
	installation, err := tracer.Installation(ctx, process, command[:words], command[words:])
	if err != nil {
		installation.CannotTrace = fmt.Sprintf("cisave could not find out what the command runs with: %v", err)
	}
	return installation
}

// tracerNamed returns nil if no runner of that name has traces.
func tracerNamed(name string) runner.Tracer {
	tracer, _ := runners.Named(name).(runner.Tracer)
	return tracer
}

// findings compares the checkout with the nearest of some traces, which are newest first.
// base is the commit that the change starts from, or empty.
func findings(
	ctx context.Context, w *workspace.Workspace, checkout *evidence.Checkout, builds []history.TracedBuild, base string,
) (*Findings, error) {
	found, err := nearestTrace(ctx, w, checkout, builds, base)
	if err != nil {
		return nil, err
	}
	if checkout.Command == "" {
		checkout.Tracer = tracerNamed(found.Trace.Runner)
	}
	if tracerNamed(found.Trace.Runner) != checkout.Tracer {
		return nil, ErrNoTraces
	}
	// The trace is indexed while the parser is at work.
	var judge *evidence.Judge
	var indexing sync.WaitGroup
	indexing.Go(func() { judge = evidence.NewJudge(found.Trace, w.Config.WhyDeclared) })
	found.Difference = checkout.Compare(ctx, found.Trace)
	indexing.Wait()
	// A job that stands in for `run` cannot look at what is installed, and takes that to be as it was.
	if w.StandsInFor != nil {
		found.Difference.IsInstalled = true
	}
	found.Verdict = judge.Of(found.Difference)
	return found, nil
}

// nearestTrace chooses between the newest trace of this line and that of the base, or else of the newest full
// run. If neither can be read, it takes the newest one. A trace is compared by content, so any of them is safe.
func nearestTrace(
	ctx context.Context, w *workspace.Workspace, checkout *evidence.Checkout, builds []history.TracedBuild, base string,
) (*Findings, error) {
	if len(builds) == 0 {
		return nil, ErrNoTraces
	}
	line := w.Line()
	ofLine := slices.IndexFunc(builds, func(b history.TracedBuild) bool { return b.Line == line })
	ofBase := slices.IndexFunc(builds, func(b history.TracedBuild) bool { return b.Full && b.Commit == base })
	if ofBase < 0 {
		ofBase = slices.IndexFunc(builds, func(b history.TracedBuild) bool { return b.Full })
	}

	var nearest *Findings
	var fault error
	for _, i := range slices.Compact([]int{ofLine, max(ofBase, 0)}) {
		if i < 0 {
			continue
		}
		t, err := loadTrace(ctx, w.Store, builds[i])
		switch {
		case err != nil:
			fault = cmp.Or(fault, err)
		case nearest == nil || len(checkout.ChangedPaths(t)) < len(checkout.ChangedPaths(nearest.Trace)):
			nearest = &Findings{Build: builds[i], Trace: t}
		}
	}
	if nearest != nil {
		return nearest, nil
	}
	// A store keeps only its newest traces.
	if errors.Is(fault, history.ErrNoTrace) && ofBase > 0 {
		return nearestTrace(ctx, w, checkout, builds[:1], "")
	}
	return nil, fault
}

// loadTrace joins the traces of a build's shards.
func loadTrace(ctx context.Context, store history.Store, build history.TracedBuild) (*trace.Trace, error) {
	var whole *trace.Trace
	var builder *trace.Builder
	for _, id := range build.TraceIDs {
		encoded, err := store.Trace(ctx, id)
		if err != nil {
			return nil, err
		}
		shard, err := trace.Decode(encoded)
		if err != nil {
			return nil, err
		}
		if whole == nil || whole.Problem == trace.EmptyShard {
			whole = shard
			continue
		}
		if shard.Problem == trace.EmptyShard {
			continue
		}
		if builder == nil {
			builder = trace.NewBuilder(whole)
		}
		builder.AddShard(shard)
	}
	return whole, nil
}

// applyEvidence puts into the request what a trace shows, where there is one.
// It returns nil if the request does not rest on a trace.
func applyEvidence(
	ctx context.Context, w *workspace.Workspace, checkout *evidence.Checkout, inspection *workspace.Inspection,
	settings config.Settings,
) *Findings {
	request := &inspection.Request
	selectsTests := settings.Select() == config.Dependencies
	// A recall is kept over the builds that evidence leaves, so evidence comes first even if no test may be left out.
	mayExcuseBuild := selectsTests || settings.Recall() != nil
	if !mayExcuseBuild && request.Tree == "" {
		return nil
	}

	found, err := findings(ctx, w, checkout, inspection.Traced, inspection.Base)
	if errors.Is(err, ErrNoTraces) {
		return nil
	}
	if err != nil {
		if selectsTests {
			request.Impact = &infer.Impact{Unbounded: fmt.Sprintf("the last full run's trace cannot be read: %v", err)}
		}
		return nil
	}

	found.checkTree(request, checkout)
	if !selectsTests && (!mayExcuseBuild || !found.Verdict.Untouched) {
		return nil
	}
	if !found.ApplyTo(request) {
		if why := found.Verdict.Everything; why != nil && runners.Detect(w.Command) == runner.Unknown {
			request.WhyWatchIsSilent = why.Text
		}
		return nil
	}
	request.Impact.KeepsAllTests = !selectsTests
	if found.Verdict.Everything == nil {
		inspection.Followers = found.Build.Followers
	}
	return found
}

// checkTree keeps an earlier run of the same files from standing for this one, if something else may have changed.
// A scheduled run asks only whether the files have had a full run.
func (f *Findings) checkTree(request *infer.Request, checkout *evidence.Checkout) {
	if f.Trace.Runner != "" {
		request.TracedAt = f.Trace.FullRunAt
	}
	if !request.Scheduled && checkout.DiffersOutsideGit(f.Trace, f.Difference) {
		request.Tree = ""
	}
}

// ApplyTo puts the verdict into a request, and reports whether the request now rests on it.
func (f *Findings) ApplyTo(request *infer.Request) bool {
	verdict := f.Verdict
	if f.Trace.Runner == "" && !applyWatch(request, verdict) {
		return false
	}
	request.Impact = verdict.Impact()
	// The suite's inputs may lack a file that its tests were seen to use.
	request.OutsideInputs = request.OutsideInputs && verdict.Untouched
	if verdict.Everything != nil {
		return true
	}
	request.BaseRanAt = f.Trace.FullRunAt
	if f.Trace.Runner != "" {
		request.Tests = verdict.Tests()
	}
	return true
}

// applyWatch reports whether a command that was only watched can be skipped.
// The watch cannot see into a runner's cache, so a file that a test is thought to read still counts.
func applyWatch(request *infer.Request, verdict evidence.Verdict) bool {
	if verdict.UsedDocument != "" {
		request.MayBeRead = verdict.UsedDocument
		request.OutsideInputs = false
		request.Impact = &infer.Impact{Unbounded: fmt.Sprintf("the command reads %q", verdict.UsedDocument)}
	}
	isThoughtToBeRead := request.MayBeRead != "" || (request.Change != nil && len(request.Change.Reach) > 0)
	return verdict.Untouched && !isThoughtToBeRead
}
