package replay

import (
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
)

// Conditions are what all the settings of a replay of whole builds have in common.
type Conditions struct {
	Guards infer.GuardSetting
	// Reduce holds the branches whose pushes are reduced. A reduced default branch has a daily scheduled run.
	Reduce infer.Branches
	// Batch is zero unless the default branch's pushes are tested in batches.
	Batch Batch
	Team  features.Team
	// AwaitFinish hides a build's outcome from the builds that started before it had finished.
	AwaitFinish bool
	// WithoutRules are those that HybridTestSkip does not ask.
	WithoutRules hybrid.TestRules
	// Watched are the settings whose risks and guards are kept.
	Watched []infer.GateSetting
	// Since, unless zero, is the start of the builds that count. Earlier ones only fill the history.
	Since time.Time
	// Seed is for the rivals that draw lots.
	Seed uint64
}

// Counts returns a function that reports whether a build of a project belongs in the figures of a technique.
//
// One whose commit could not be mined does not. It always runs, which would make any technique look safer than it is.
// But if nothing of a project was mined, a technique that can do without the change is judged on all of its builds.
func (c *Conditions) Counts(project *datasets.Project, needsChange bool) func(*datasets.Build) bool {
	needsFacts := needsChange || project.IsMined()
	return func(build *datasets.Build) bool {
		return !build.StartedAt.Before(c.Since) && (!needsFacts || project.HasFacts(build))
	}
}

// Batch is a way to test several pushes in one build. A push that is to run waits, until Size of them are waiting or
// the first has waited for Wait. If their build fails, each half of them is tested in the same way.
type Batch struct {
	Size int
	Wait time.Duration
}

// Result is what one setting did to a project's builds. Its lists of flags are by a build's place in the project.
// Results share their lists, so those must not be changed.
type Result struct {
	// Skipped holds the builds that did not run when they were decided.
	Skipped []bool
	// Excused holds the builds that evidence made needless, even if a guard ran them. The gate is for the others.
	Excused []bool
	// Uncounted holds the builds that no figure is to include. See [Conditions.Counts].
	Uncounted []bool
	// Late holds the skipped builds that ran after all, in order.
	Late []LateRun
	// Batched holds the builds that were tested in batches, by their places.
	Batched map[int]Batched
	// Partial holds the builds that HybridCISave ran, but not in full.
	// They are estimates, so the replay goes on as if they had been full.
	Partial []PartialBuild
	// Risks is nil unless the setting is watched. A build whose change is in doubt has NaN.
	Risks []float32
	// Rows is nil unless such a setting is of cisave's own gate. It holds the features behind each risk.
	Rows [][]float32
	// Guarded is nil unless the setting is watched. It holds, for each guard, the builds that only it kept from a skip.
	Guarded map[infer.GuardName][]int
}

// Batched is what became of a push in its batch.
type Batched struct {
	// Runs counts the builds of the batch, and of parts of it, in which this push was the newest.
	Runs int
	// KnownAt is when the push was known to pass or to fail.
	KnownAt time.Time
}

// LateRun is a scheduled run of the default branch's tip.
// It is taken to last as long, and to end in the same way, as the tip's recorded build.
type LateRun struct {
	// Build is the tip's place in the project.
	Build int
	At    time.Time
}

// Counts reports whether a build belongs in the figures.
func (r *Result) Counts(build int) bool { return r.Uncounted == nil || !r.Uncounted[build] }

// IsForGate reports whether a build counts, and is one of those that a recall is about.
func (r *Result) IsForGate(build int) bool { return r.Counts(build) && !r.Excused[build] }
