package infer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/rivals"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

func defaultEngine(t testing.TB) *infer.Engine {
	t.Helper()
	return testenv.Must(infer.NewEngine(testenv.Must(models.Open(models.DefaultBundle))(t)))(t)
}

// rivalledEngine has every rival, trained on the project.
func rivalledEngine(t testing.TB, project *datasets.Project) *infer.Engine {
	t.Helper()
	return defaultEngine(t).WithRivals(testenv.Must(rivals.Fit(rivals.Names(), train.NewCorpus([]*datasets.Project{project}, train.Pretrained{}, 1), 1))(t))
}

func allTechniques() []infer.Technique { return append(infer.BuildTechniques(), rivals.Names()...) }

func allSettings() (settings []infer.Setting) {
	for _, technique := range allTechniques() {
		settings = append(settings, eval.Sweep(technique)...)
	}
	return settings
}

func TestLaterAndSkippedOutcomesChangeNoDecision(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 1, 60)
	project := projects[0]
	engine := rivalledEngine(t, projects[0])
	replay := func(p *datasets.Project, setting infer.Setting, conditions infer.Conditions) []bool {
		return engine.Replay(p, []infer.Setting{setting}, conditions)[0].Skipped
	}
	testenv.Property(t, func(t *rapid.T) {
		// Ours has the most state to leak through, so it is drawn the most.
		technique := rapid.OneOf(rapid.Just(infer.CISave), rapid.SampledFrom(allTechniques())).Draw(t, "technique")
		setting := rapid.SampledFrom(eval.Sweep(technique)).Draw(t, "setting")
		conditions := infer.Conditions{Guarding: infer.Guards(rapid.Bool().Draw(t, "guards")), AwaitFinish: rapid.Bool().Draw(t, "await")}
		now := rapid.IntRange(0, len(project.Builds)-1).Draw(t, "now")
		flip := rapid.SliceOfN(rapid.Bool(), len(project.Builds), len(project.Builds)).Draw(t, "flip")

		before := replay(project, setting, conditions)
		after := replay(synthetictest.Flipped(project, func(b int) bool { return b == now || (flip[b] && (b > now || before[b])) }), setting, conditions)
		if !slices.Equal(before[:now+1], after[:now+1]) {
			t.Fatalf("decisions went from %v to %v", before[:now+1], after[:now+1])
		}
	})

	// The property would be empty if outcomes never mattered.
	for _, setting := range []infer.Setting{{Technique: infer.HybridCISave, Threshold: 0.1}, infer.AtRecall(0.8)} {
		before := replay(project, setting, infer.Conditions{})
		if slices.Equal(before, replay(synthetictest.Flipped(project, func(b int) bool { return !before[b] }), setting, infer.Conditions{})) {
			t.Errorf("%s: flipping every observed outcome changed no decision", setting)
		}
	}
}

func TestSettingsReplayedTogetherDecideAsAlone(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 1, 60)
	for b := range projects[0].Builds {
		projects[0].Builds[b].Seconds *= 200 // so that builds overlap
	}
	engine := rivalledEngine(t, projects[0])
	settings := append(allSettings(), infer.Setting{Technique: infer.CISave, Threshold: 0.05}, infer.Setting{Technique: infer.CISave, Threshold: 0.1})
	for _, conditions := range []infer.Conditions{{}, {AwaitFinish: true}} {
		for s, together := range engine.Replay(projects[0], settings, conditions) {
			if alone := engine.Replay(projects[0], settings[s:s+1], conditions)[0].Skipped; !slices.Equal(alone, together.Skipped) {
				t.Errorf("%s decides %v alone and %v among others", settings[s], alone, together)
			}
		}
	}
}

// chain makes a pull request with a commit and a build for each letter: d
// changes a document, and c code that no test reaches. A capital fails. None of
// the first 13 IDs is drawn for an audit.
func chain(letters string, hoursApart int) *datasets.Project {
	project := &datasets.Project{Commits: map[string]*datasets.Commit{}}
	for i, letter := range letters {
		file := &datasets.FileChange{Path: fmt.Sprint(i), Kind: datasets.Doc, Edit: datasets.Content, New: datasets.Entry{Mode: 1}}
		if letter|0x20 == 'c' {
			file.Kind = datasets.Source
		}
		id := fmt.Sprint("step ", i)
		project.Commits[id] = &datasets.Commit{ID: id, Parents: []string{fmt.Sprint("step ", i-1)}, Files: []*datasets.FileChange{file}}
		project.Builds = append(project.Builds, datasets.Build{Commit: id, PullRequest: 1, Failed: letter < 'a', StartedAt: time.Unix(int64(1+i*hoursApart)*3600, 0)})
	}
	return project
}

func TestPoliciesWorkedByHand(t *testing.T) {
	engine := defaultEngine(t)
	for name, c := range map[string]struct {
		project   *datasets.Project
		technique infer.Technique
		guarding  infer.Guarding
		adjust    func(*datasets.Project)
		want      string
	}{
		"a failed change is carried until a run passes": {chain("ddCDdd", 1), infer.Abdalkareem19, infer.Guards(false), nil, "rsrrrs"},
		"a skipped failure teaches nothing":             {chain("CCcCc", 1), infer.SubsequentFailures, infer.Guards(false), nil, "rrrss"},
		"no test reaches the code":                      {chain("dcd", 1), infer.Gligoric15, infer.Guards(false), nil, "rss"},
		"the guard runs code that no test reaches":      {chain("dcd", 1), infer.Gligoric15, infer.Guards(true), nil, "rrs"},
		"a failure on the line":                         {chain("dCddd", 1), infer.SubsequentFailures, infer.Guards(true), nil, "rrrss"},
		"ten skips":                                     {chain("ddddddddddddd", 1), infer.Abdalkareem19, infer.Guards(true), nil, "rssssssssssrs"},
		"a base a week old":                             {chain("dddd", 84), infer.Abdalkareem19, infer.Guards(true), nil, "rsrs"},
		"a push":                                        {chain("ddd", 1), infer.Abdalkareem19, infer.Guards(true), func(p *datasets.Project) { p.Builds[1].PullRequest = 0 }, "rrs"},
		"a pull request vouches for no other line":      {chain("ddd", 1), infer.Abdalkareem19, infer.Guards(false), func(p *datasets.Project) { p.Builds[0].PullRequest = 2 }, "rrs"},
		"a commit that was not mined":                   {chain("dddd", 1), infer.Abdalkareem19, infer.Guards(false), func(p *datasets.Project) { delete(p.Commits, "step 2") }, "rsrs"},
	} {
		if c.adjust != nil {
			c.adjust(c.project)
		}
		if got := spell(engine.Replay(c.project, eval.Sweep(c.technique), infer.Conditions{Guarding: c.guarding})[0]); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnUnfinishedBuildIsNoBaseAndTeachesNothing(t *testing.T) {
	const hour = 3600
	for name, c := range map[string]struct {
		letters   string
		technique infer.Technique
		adjust    func([]datasets.Build)
		want      string
	}{
		"quick builds":    {"dddd", infer.Abdalkareem19, func([]datasets.Build) {}, "rsss"},
		"a slow first":    {"dddd", infer.Abdalkareem19, func(b []datasets.Build) { b[0].Seconds, b[1].Seconds = 1.5*hour, 9*hour }, "rrss"},
		"a slow failure":  {"Cccc", infer.SubsequentFailures, func(b []datasets.Build) { b[0].Seconds = 1.5 * hour }, "rrrs"},
		"a later restart": {"dddd", infer.Abdalkareem19, func(b []datasets.Build) { b[0].Seconds, b[1].StartedAt = 2.5*hour, b[1].StartedAt.AddDate(0, 1, 0) }, "rrrs"},
	} {
		project := chain(c.letters, 1)
		c.adjust(project.Builds)
		if got := spell(defaultEngine(t).Replay(project, eval.Sweep(c.technique), infer.Conditions{AwaitFinish: true})[0]); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func spell(replayed infer.Replayed) string {
	var letters strings.Builder
	for _, skipped := range replayed.Skipped {
		letters.WriteString(map[bool]string{true: "s", false: "r"}[skipped])
	}
	return letters.String()
}

func TestOneCommitInTwentyIsAudited(t *testing.T) {
	engine := defaultEngine(t)
	audits := 0
	for i := range 4000 {
		audits += len(engine.Assess("", infer.Request{Commit: fmt.Sprint(i)}, nil, &infer.History{}, infer.Guards(true)).Guards)
	}
	if audits < 160 || audits > 240 { // Three standard deviations either side of 200.
		t.Errorf("%d of 4000 commits were audited", audits)
	}
}
