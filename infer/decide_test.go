package infer_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/internal/enginetest"
)

// suiteWithEvidence has a change that affects a, a base that did not vouch for b, and no link to c.
func suiteWithEvidence() *sampleSuite {
	suite := newSampleSuite([]float64{1, 2, 3}, 1, pastBuild{})
	edit := &datasets.FileChange{Path: "cart", Kind: datasets.Source, Edit: datasets.Content, UsedByTest: true}
	suite.request.Unmined = false
	suite.request.Change = features.Fold(&datasets.Commit{Files: []*datasets.FileChange{edit}})
	suite.request.Impact = &infer.Impact{Observed: true, Tests: map[string]string{"a": "enters cart", "b": "skips"}}
	return suite
}

func TestOnlyATestThatATraceVouchesForIsLeftOut(t *testing.T) {
	suite := suiteWithEvidence()
	policy := infer.Policy{Guards: infer.Guards(true)}
	suite.expect(t, policy, "ab|c")
	want := []string{"the trace vouches for 1 of 3 test files; the others run, and so do new ones"}
	if plan := suite.plan(t, policy); plan.Action != infer.Partial || !slices.Equal(plan.Reasons, want) {
		t.Errorf("got %s because %q", plan.Action, plan.Reasons)
	}

	suite.request.Impact.Unbounded = "a fixture changed"
	suite.expect(t, policy, "abc")
	suite.request.Impact = &infer.Impact{}
	suite.expect(t, policy, "abc")
}

func TestGligoric15GoesByATraceWhereThereIsOne(t *testing.T) {
	policy := infer.Policy{Gate: infer.GateSetting{Gate: infer.GateGligoric15, Threshold: 0.5}}
	// No test imports the changed file.
	suite := suiteWithEvidence()
	if plan := suite.plan(t, policy); plan.Action != infer.Partial {
		t.Errorf("with a test that enters the change, got %s because %q", plan.Action, plan.Reasons)
	}
	suite.request.Impact = nil
	if plan := suite.plan(t, policy); plan.Action != infer.Skip {
		t.Errorf("without a trace, got %s because %q", plan.Action, plan.Reasons)
	}
}

func TestObservingRunsEverythingAndNotesWhatWouldBeLeftOut(t *testing.T) {
	plan := suiteWithEvidence().plan(t, infer.Policy{Observe: true})
	last := plan.Tests[2]
	if plan.Action != infer.Run || plan.Would != infer.Partial || last.File != "c" || !last.Run || !last.WouldSkip {
		t.Errorf("got %+v", plan)
	}
}

func TestEachGuardRunsEverything(t *testing.T) {
	withFile := func(path string, kind datasets.FileKind) func(*sampleSuite) {
		return func(s *sampleSuite) {
			s.request.Change.Files = []*datasets.FileChange{{Path: path, Kind: kind, Edit: datasets.Content}}
		}
	}
	after := func(run features.Run) func(*sampleSuite) {
		return func(s *sampleSuite) { s.history.Observe(run) }
	}
	for guard, provoke := range map[infer.GuardName]func(*sampleSuite){
		infer.GuardOff:          func(s *sampleSuite) { s.request.Off = true },
		infer.GuardProtected:    func(s *sampleSuite) { s.request.Protected = "this is a release" },
		infer.GuardRerun:        after(features.Run{Subject: "head", Line: "topic"}),
		infer.GuardOpenFailure:  after(features.Run{Line: "topic", Failed: true}),
		infer.GuardOldBase:      func(s *sampleSuite) { s.request.BaseRanAt = s.request.Time.AddDate(0, 0, -7) },
		infer.GuardMarkedFull:   func(s *sampleSuite) { s.request.Change.MarkedFull = true },
		infer.GuardOwnFiles:     withFile(".cisave.toml", datasets.BuildFile),
		infer.GuardBuildFiles:   withFile("Makefile", datasets.BuildFile),
		infer.GuardUnknownFiles: withFile("unused", datasets.Source),
		infer.GuardManySkips: func(s *sampleSuite) {
			for range 10 {
				s.history.Observe(features.Run{Line: "topic", Skipped: true})
			}
		},
	} {
		suite := suiteWithEvidence()
		// A trace answers the guards that are about kinds of file.
		suite.request.Impact = nil
		provoke(suite)
		plan := suite.plan(t, infer.Policy{Guards: infer.Guards(true)})
		if plan.Action != infer.Run || !slices.Equal(plan.Guards, []infer.GuardName{guard}) {
			t.Errorf("%s: got %s, with the guards %v", guard, plan.Action, plan.Guards)
		}
	}
}

func TestOneCommitInTwentyIsAudited(t *testing.T) {
	engine := enginetest.Default(t)
	audits := 0
	for i := range 4000 {
		situation := engine.Situation(infer.Request{Commit: fmt.Sprint(i)}, &features.History{})
		if infer.Decide(situation, infer.Policy{Guards: infer.Guards(true)}).Guarded() {
			audits++
		}
	}
	// The bounds are three standard deviations either side of 200.
	if audits < 160 || audits > 240 {
		t.Errorf("%d of 4000 commits were audited", audits)
	}
}

func TestAPipelineNeverSkipsInDoubt(t *testing.T) {
	suite := newSampleSuite(nil, 1, pastBuild{})
	policy := infer.Policy{Gate: infer.GateSetting{Gate: infer.GateSubsequentFailures, Threshold: infer.VoteThreshold}}
	if plan := suite.plan(t, policy); plan.Action != infer.Run || !plan.Doubt || plan.Risk != nil {
		t.Errorf("without a base, got %+v", plan)
	}
	policy.BlindGatesIgnoreDoubt = true
	if plan := suite.plan(t, policy); plan.Action != infer.Skip {
		t.Errorf("as in the papers, got %+v", plan)
	}
}

func TestASituationDecidesEachPolicyAsANewOneWould(t *testing.T) {
	suite := suiteWithEvidence()
	suite.request.Protected = "this is a release"
	engine := enginetest.Default(t)
	unprotected := infer.Guards(true)
	unprotected.Off = []infer.GuardName{infer.GuardProtected}

	shared := engine.Situation(suite.request, &suite.history)
	for _, gate := range append(infer.Gates(), infer.NoGate) {
		for _, guards := range []infer.GuardSetting{infer.Guards(true), unprotected, {}} {
			policy := infer.Policy{Gate: infer.GateSetting{Gate: gate, Threshold: 0.5}, Guards: guards}
			want := infer.Decide(engine.Situation(suite.request, &suite.history), policy).Plan()
			if diff := cmp.Diff(want, infer.Decide(shared, policy).Plan()); diff != "" {
				t.Errorf("%+v: %s", policy, diff)
			}
		}
	}
}

func TestAJobOverrulesAnEarlierDecision(t *testing.T) {
	guards := infer.Guards(true)
	if guards.WhyOverrule(false, false) != "" || guards.WhyOverrule(false, true) != "this is a re-run" {
		t.Error("only a re-run is to overrule the decision")
	}
	guards.Off = infer.OptionalGuards()
	if guards.WhyOverrule(false, true) != "" || guards.WhyOverrule(true, true) != "CISAVE=off is set" {
		t.Error("without the guard for re-runs, only CISAVE=off is to overrule the decision")
	}
}

func TestOnlyTheAffectedTestsCountAsCheap(t *testing.T) {
	policy := infer.Policy{Gate: infer.GateSetting{Gate: infer.GateCISave, Threshold: 2}, Guards: infer.Guards(true)}
	policy.Guards.CheapSeconds = 4
	// The tests a and b are affected, and take 3 of the suite's 6 seconds.
	suite := suiteWithEvidence()
	suite.expect(t, policy, "ab|c")
	policy.Guards.CheapSeconds = 3
	suite.expect(t, policy, "|abc")
}

func TestARecallWeighsTheKindsOfFileThatHoldAnyOtherGate(t *testing.T) {
	suite := newSampleSuite(nil, 1, pastBuild{})
	edit := &datasets.FileChange{Path: "Makefile", Kind: datasets.BuildFile, Edit: datasets.Content}
	suite.request.Change = features.Fold(&datasets.Commit{Files: []*datasets.FileChange{edit}})
	engine := enginetest.Default(t)
	actionAt := func(gate infer.GateSetting) infer.Action {
		policy := infer.Policy{Gate: gate, Guards: infer.Guards(true)}
		return infer.Decide(engine.Situation(suite.request, &suite.history), policy).Action
	}
	if got := actionAt(infer.GateSetting{Gate: infer.GateCISave, Threshold: 1}); got != infer.Run {
		t.Errorf("at a fixed threshold, got %s", got)
	}
	if got := actionAt(infer.AtRecall(0.1)); got != infer.Skip {
		t.Errorf("at a recall, got %s", got)
	}
	suite.request.MayBeRead = "README.md"
	if got := actionAt(infer.AtRecall(0.1)); got != infer.Run {
		t.Errorf("with a document that a test may read, got %s", got)
	}
}
