package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
)

// These bounds keep the largest projects from deciding the trees' splits, and keep training quick.
const (
	passesPerProject   = 900
	failuresPerProject = 350
)

// imitatedAuditOneIn is how many builds there are for each audit, where training imitates skipping.
const imitatedAuditOneIn = 20

// gateWalks are the ways in which training goes through a history.
// The gate will see histories with gaps, so it learns from such, with the true outcomes as labels.
var gateWalks = []struct {
	// skipBelow is a threshold for roughRisk.
	skipBelow   float64
	awaitFinish bool
}{
	{skipBelow: 0},                       // Every build runs.
	{skipBelow: 0.04},                    // About a quarter are skipped.
	{skipBelow: 0.12, awaitFinish: true}, // About half are skipped.
}

// drawGate returns a project's samples for cisave's own gate.
func drawGate(project *datasets.Project, ownColumns []string, random *rand.Rand) []Sample {
	passes := reservoir{size: passesPerProject}
	failures := reservoir{size: failuresPerProject}
	for _, walk := range gateWalks {
		visit := func(build int, request infer.Request, history *features.History) (skip bool) {
			// The gate is never asked about such a build, and its failures are flaky ones.
			if request.IsExcused(history) {
				return walk.skipBelow > 0
			}
			if !infer.Judgeable(request.Change) {
				return false
			}
			facts := history.GateFeatures(request.Build())
			failed := project.Builds[build].Failed
			kept := &passes
			if failed {
				kept = &failures
			}
			if slot := kept.offer(random); slot != nil {
				*slot = Sample{Build: build, Row: request.Own.AppendTo(facts.Row(), ownColumns), Failed: failed}
			}
			return roughRisk(facts, random) < walk.skipBelow
		}
		replay.WalkSkipping(project, walk.awaitFinish, visit)
	}
	return slices.Concat(passes.weighted(), failures.weighted())
}

// roughRisk imitates a gate and its audits, with noise.
// It uses no model, so that a project's samples owe nothing to any other project's labels.
func roughRisk(facts *features.GateFeatures, random *rand.Rand) float64 {
	isFailing := facts.LineStreak() > 0 || facts.FailuresSinceBase > 0
	if isFailing || random.IntN(imitatedAuditOneIn) == 0 {
		return 1
	}
	bySuite := facts.RecentRate() + 0.02
	bySize := 0.3 + math.Log1p(float64(facts.UnprovenLines()))/4
	noise := math.Exp(random.NormFloat64() / 2)
	return bySuite * bySize * noise
}
