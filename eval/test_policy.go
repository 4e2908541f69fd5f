package eval

import (
	"math"
	"slices"

	"github.com/cisave/cisave/infer"
)

// TestPolicy is one way in which an experiment orders and selects tests.
// The replay completes it to an [infer.Policy] with the experiment's guards and team, and the bundle's threshold.
type TestPolicy struct {
	infer.TestSetting
	// Gated lets HybridCISave's gate skip whole builds first. With HybridTestSkip, that is all of HybridCISave.
	Gated bool
	// OrdersName is the policy's name in orders.csv. If it is empty, the policy's orders are not kept.
	OrdersName string
}

// Name returns the policy's name in metrics.json.
func (p TestPolicy) Name() string {
	if p.Gated {
		return string(infer.GateHybridCISave)
	}
	return p.String()
}

// sweptTestRecalls are those at which cisave's own order is cut, unless other cuts are asked for.
var sweptTestRecalls = []float64{0.99, 0.95, 0.9, 0.8}

// TestPolicies returns the policies under which to replay a technique.
//
// A technique that takes a cut gets one policy for each of the cuts. Otherwise, and without cuts, there is one policy,
// which for cisave's own strategy is followed by a sweep of recalls.
func TestPolicies(technique infer.Technique, cuts []infer.Cut) []TestPolicy {
	strategy := technique.Strategy()
	uncut := TestPolicy{TestSetting: infer.TestSetting{Strategy: strategy}, OrdersName: string(technique)}
	if technique.Gate() == infer.GateHybridCISave {
		uncut.Gated = true
		return []TestPolicy{uncut}
	}
	if strategy.TakesCut() && len(cuts) > 0 {
		return uncut.withEach(cuts)
	}

	policies := []TestPolicy{uncut}
	if strategy == infer.StrategyCISave {
		for _, recall := range sweptTestRecalls {
			cut := infer.Cut{Kind: infer.ByRecall, Value: recall}
			policies = append(policies, TestPolicy{TestSetting: infer.TestSetting{Strategy: strategy, Cut: cut}})
		}
	}
	return policies
}

// withEach returns the policy with each of the cuts. If there are several, their names in orders.csv tell them apart.
func (p TestPolicy) withEach(cuts []infer.Cut) []TestPolicy {
	policies := make([]TestPolicy, len(cuts))
	for i, cut := range cuts {
		policies[i] = p
		policies[i].Cut = cut
		if len(cuts) > 1 {
			policies[i].OrdersName = policies[i].Name()
		}
	}
	return policies
}

// FeaturedTestPolicy returns the index of the policy whose recall is nearest to the target. If none has a recall, it
// is that of the first which may leave tests out, or else zero.
func FeaturedTestPolicy(policies []TestPolicy, target float64) int {
	nearest := -1
	leastDistance := math.Inf(1)
	for i, policy := range policies {
		distance := math.Abs(policy.Cut.Value - target)
		if policy.Cut.Kind == infer.ByRecall && distance < leastDistance {
			nearest = i
			leastDistance = distance
		}
	}
	if nearest >= 0 {
		return nearest
	}
	return max(0, slices.IndexFunc(policies, TestPolicy.MayLeaveTestsOut))
}

// MayLeaveTestsOut is false for a policy that only orders tests.
func (p TestPolicy) MayLeaveTestsOut() bool { return p.Cut.Kind != infer.NoCut || p.Strategy.Selects() }
