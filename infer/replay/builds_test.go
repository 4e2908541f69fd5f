package replay_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/internal/enginetest"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/train"
)

// engineWithRivals has every rival, trained on the project.
func engineWithRivals(t testing.TB, project *datasets.Project) *infer.Engine {
	t.Helper()
	corpus := train.NewCorpus([]*datasets.Project{project}, train.Pretrained{}, 1)
	return enginetest.Default(t).WithRivals(testenv.Must(rivals.Fit(rivals.Names(), corpus, 1))(t))
}

func allGates() []infer.Gate { return append(infer.Gates(), rivals.Names()...) }

func TestLaterAndSkippedOutcomesChangeNoDecision(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 1, 60)
	project := projects[0]
	engine := engineWithRivals(t, project)
	skips := func(project *datasets.Project, setting infer.GateSetting, conditions replay.Conditions) []bool {
		return replay.Builds(engine, project, []infer.GateSetting{setting}, conditions)[0].Skipped
	}
	testenv.Property(t, func(t *rapid.T) {
		// cisave's own gate has the most state to leak through, so it is drawn the most.
		gate := rapid.OneOf(rapid.Just(infer.GateCISave), rapid.SampledFrom(allGates())).Draw(t, "gate")
		setting := rapid.SampledFrom(eval.Sweep(gate)).Draw(t, "setting")
		conditions := replay.Conditions{
			Guards:      infer.Guards(rapid.Bool().Draw(t, "guards")),
			AwaitFinish: rapid.Bool().Draw(t, "await"),
		}
		now := rapid.IntRange(0, len(project.Builds)-1).Draw(t, "now")
		flip := rapid.SliceOfN(rapid.Bool(), len(project.Builds), len(project.Builds)).Draw(t, "flip")

		before := skips(project, setting, conditions)
		flipped := synthetictest.Flipped(project, func(build int) bool {
			isHidden := build > now || before[build]
			return build == now || (isHidden && flip[build])
		})
		after := skips(flipped, setting, conditions)
		if !slices.Equal(before[:now+1], after[:now+1]) {
			t.Fatalf("decisions went from %v to %v", before[:now+1], after[:now+1])
		}
	})

	// The property would be empty if outcomes never mattered.
	for _, setting := range []infer.GateSetting{{Gate: infer.GateHybridCISave, Threshold: 0.1}, infer.AtRecall(0.8)} {
		before := skips(project, setting, replay.Conditions{})
		flipped := synthetictest.Flipped(project, func(build int) bool { return !before[build] })
		if slices.Equal(before, skips(flipped, setting, replay.Conditions{})) {
			t.Errorf("%s: flipping every observed outcome changed no decision", setting)
		}
	}
}

func TestSettingsReplayedTogetherDecideAsAlone(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 1, 60)
	project := projects[0]
	// The builds are made longer, so that they overlap.
	for i := range project.Builds {
		project.Builds[i].Seconds *= 200
	}
	engine := engineWithRivals(t, project)
	settings := eval.Thresholds(infer.GateCISave, []float64{0.05, 0.1})
	for _, gate := range allGates() {
		settings = append(settings, eval.Sweep(gate)...)
	}
	for _, conditions := range []replay.Conditions{{}, {AwaitFinish: true, Reduce: infer.AllBranches}} {
		for i, together := range replay.Builds(engine, project, settings, conditions) {
			alone := replay.Builds(engine, project, settings[i:i+1], conditions)[0]
			if !slices.Equal(alone.Skipped, together.Skipped) {
				t.Errorf("%s decides %s alone and %s among others", settings[i], spell(alone), spell(together))
			}
		}
	}
}

// pullRequest makes a project with a commit and a build for each letter. The letter d changes a document, and c changes
// code that no test reaches. A capital fails. None of the first 13 commits is drawn for an audit.
func pullRequest(letters string, hoursApart int) *datasets.Project {
	project := &datasets.Project{Commits: map[string]*datasets.Commit{}}
	for i, letter := range letters {
		file := &datasets.FileChange{Path: fmt.Sprint(i), Kind: datasets.Doc, Edit: datasets.Content}
		file.New.Mode = 1
		if unicode.ToLower(letter) == 'c' {
			file.Kind = datasets.Source
		}
		id := fmt.Sprint("step ", i)
		parents := []string{fmt.Sprint("step ", i-1)}
		project.Commits[id] = &datasets.Commit{ID: id, Parents: parents, Files: []*datasets.FileChange{file}}
		project.Builds = append(project.Builds, datasets.Build{
			Commit:      id,
			PullRequest: 1,
			Failed:      unicode.IsUpper(letter),
			StartedAt:   time.Unix(int64(1+i*hoursApart)*3600, 0),
		})
	}
	return project
}

// spell writes r for each build that ran, and s for each that was skipped.
func spell(result replay.Result) string {
	var letters []byte
	for _, skipped := range result.Skipped {
		if skipped {
			letters = append(letters, 's')
		} else {
			letters = append(letters, 'r')
		}
	}
	return string(letters)
}

func TestPoliciesWorkedByHand(t *testing.T) {
	const rules, lastOutcome, imports = infer.GateAbdalkareem19, infer.GateSubsequentFailures, infer.GateGligoric15
	onlyDocuments := pullRequest("ddddddddddddd", 1)
	withPush := pullRequest("ddd", 1)
	withPush.Builds[1].PullRequest = 0
	twoLines := pullRequest("ddd", 1)
	twoLines.Builds[0].PullRequest = 2
	withGap := pullRequest("dddd", 1)
	delete(withGap.Commits, "step 2")

	engine := enginetest.Default(t)
	for name, c := range map[string]struct {
		project *datasets.Project
		gate    infer.Gate
		guards  bool
		want    string
	}{
		"a failed change is carried until a run passes": {pullRequest("ddCDdd", 1), rules, false, "rsrrrs"},
		"a skipped failure teaches nothing":             {pullRequest("CCcCc", 1), lastOutcome, false, "rrrss"},
		"no test reaches the code":                      {pullRequest("dcd", 1), imports, false, "rss"},
		"the guard runs code that no test reaches":      {pullRequest("dcd", 1), imports, true, "rrs"},
		"a failure on the line":                         {pullRequest("dCddd", 1), lastOutcome, true, "rrrss"},
		"ten skips":                                     {onlyDocuments, rules, true, "rssssssssssrs"},
		"a base a week old":                             {pullRequest("dddd", 84), rules, true, "rsrs"},
		"a push":                                        {withPush, rules, true, "rrs"},
		"a pull request vouches for no other line":      {twoLines, rules, false, "rrs"},
		"a commit that was not mined":                   {withGap, rules, false, "rsrs"},
	} {
		conditions := replay.Conditions{Guards: infer.Guards(c.guards)}
		results := replay.Builds(engine, c.project, eval.Sweep(c.gate), conditions)
		if got := spell(results[0]); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnUnfinishedBuildIsNoBaseAndTeachesNothing(t *testing.T) {
	const hour = 3600
	slowFirst := pullRequest("dddd", 1)
	slowFirst.Builds[0].Seconds = 1.5 * hour
	slowFirst.Builds[1].Seconds = 9 * hour
	slowFailure := pullRequest("Cccc", 1)
	slowFailure.Builds[0].Seconds = 1.5 * hour
	restarted := pullRequest("dddd", 1)
	restarted.Builds[0].Seconds = 2.5 * hour
	restarted.Builds[1].StartedAt = restarted.Builds[1].StartedAt.AddDate(0, 1, 0)

	engine := enginetest.Default(t)
	for name, c := range map[string]struct {
		project *datasets.Project
		gate    infer.Gate
		want    string
	}{
		"quick builds":    {pullRequest("dddd", 1), infer.GateAbdalkareem19, "rsss"},
		"a slow first":    {slowFirst, infer.GateAbdalkareem19, "rrss"},
		"a slow failure":  {slowFailure, infer.GateSubsequentFailures, "rrrs"},
		"a later restart": {restarted, infer.GateAbdalkareem19, "rrrs"},
	} {
		results := replay.Builds(engine, c.project, eval.Sweep(c.gate), replay.Conditions{AwaitFinish: true})
		if got := spell(results[0]); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
