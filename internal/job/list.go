package job

import (
	"context"

	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/job/plans"
	"github.com/cisave/cisave/internal/runner"
)

// ListKind says which of a plan's tests a list holds.
type ListKind string

// The kinds of list.
const (
	// Include holds the tests to run. Only a runner that lists its own tests can be given one.
	Include ListKind = "include"
	// Exclude holds the tests to leave out, in the form in which the runner takes exclusions.
	Exclude ListKind = "exclude"
	// Rest holds the tests that the plan leaves out, in a form in which the runner can run them later.
	Rest ListKind = "rest"
)

// ListOptions are the options of [List].
type ListOptions struct {
	Job
	Kind     ListKind
	Runner   runner.Runner
	PlanFile string
	// Shard is this job's share of the plan. If it is zero, the CI service's parallel job counts.
	Shard pipeline.Shard

	// ReadCandidates returns the lines of the runner's own list of tests. It is called only if they are needed.
	ReadCandidates func() ([]string, error)
	// CandidatesFile, unless empty, is the file that holds those lines. It is no part of the change.
	CandidatesFile string
}

// List returns the arguments with which a runner does this job's part of a plan.
// For any kind but Exclude, an empty list means that nothing is to run.
func List(ctx context.Context, options ListOptions) ([]string, error) {
	r := options.Runner
	if options.Kind == Include && !r.ListsTests() {
		const text = "%s cannot list its own tests, so a list to include might drop some; use exclude"
		return nil, usageErrorf(text, r.Name())
	}
	work, err := options.assign(ctx)
	if err != nil {
		return nil, err
	}
	if work.plan.Doubt && len(work.plan.Reasons) > 0 {
		options.Log.notef("%s", work.plan.Reasons[0])
	}

	process := options.process(work.workspace)
	switch {
	case options.Kind == Exclude:
		return runner.Exclude(r, process, work.plan.Selection(r, work.share)), nil
	case r.ListsTests():
		return options.filterCandidates(work, process)
	default:
		return runner.Pick(r, process, work.plan.Rest(r, work.share).Run), nil
	}
}

func (o ListOptions) assign(ctx context.Context) (assignment, error) {
	w, err := o.Open(ctx, nil, []string{o.PlanFile, o.CandidatesFile})
	switch {
	case isUsageError(err):
		return assignment{}, err
	case err != nil:
		return withoutCheckout(err), nil
	default:
		return o.follow(ctx, w, o.PlanFile, o.Shard)
	}
}

// filterCandidates keeps those of the runner's own tests that this job is to run now or, for Rest, later.
// So a test that cisave does not know about still runs.
func (o ListOptions) filterCandidates(work assignment, process runner.Process) ([]string, error) {
	candidates, err := o.ReadCandidates()
	if err != nil {
		return nil, err
	}
	share := o.shareOfList(work, process, candidates)
	if o.Kind == Rest {
		return runner.Include(o.Runner, process, work.plan.Rest(o.Runner, share), candidates)
	}
	return runner.Include(o.Runner, process, work.plan.Selection(o.Runner, share), candidates)
}

// shareOfList returns the job's share, unless the list may have been split already and must not be split again.
func (o ListOptions) shareOfList(work assignment, process runner.Process, candidates []string) plans.Share {
	if work.share.Shard.IsWhole() {
		return work.share
	}
	selection := work.plan.Selection(o.Runner, work.share.WithEverything())
	offered := runner.Offered(o.Runner, process, selection, candidates)
	missing := work.plan.Unoffered(o.Runner, offered)
	if missing == "" {
		return work.share
	}
	o.Log.notef("the list lacks %q, so it may have been split already; leaving nothing to other shards", missing)
	return work.share.Alone()
}
