package replay

import (
	"time"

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
	// Seed is for the rivals that draw lots.
	Seed uint64
}

// Batch is a way to test several pushes in one build. A push that is to run waits, until Size of them are waiting or
// the first has waited for Wait. If their build fails, each half of them is tested in the same way.
type Batch struct {
	Size int
	Wait time.Duration
}

// Result is what one setting did to a project's builds. Its lists of flags are by a build's place in the project.
type Result struct {
	// Skipped holds the builds that did not run when they were decided.
	Skipped []bool
	// Excused holds the builds that evidence made needless, even if a guard ran them. The gate is for the others.
	Excused []bool
	// Late holds the skipped builds that ran after all, in order.
	Late []LateRun
	// Batched holds the builds that were tested in batches, by their places.
	Batched map[int]Batched
	// Partial holds the builds that HybridCISave ran, but not in full.
	// They are estimates, so the replay goes on as if they had been full.
	Partial []PartialBuild
	// Risks is nil unless the setting is watched. A build whose change is in doubt has NaN.
	Risks []float32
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
