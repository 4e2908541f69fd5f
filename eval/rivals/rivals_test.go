package rivals

import (
	"math"
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/train"
)

// editedFile returns a change that deletes one line, and adds some.
func editedFile(path string, kind datasets.FileKind, edit datasets.Edit, added int) *datasets.FileChange {
	return &datasets.FileChange{Path: path, Kind: kind, Edit: edit, Added: added, Deleted: 1}
}

// jin22RulesThatHold returns, sorted, the rules that hold for a change which follows a failed build.
func jin22RulesThatHold(files ...*datasets.FileChange) []string {
	var history features.History
	history.Observe(features.Run{Failed: true})
	jin22, _ := Named("jin22")

	var rules []string
	for i, value := range jin22.Row(infer.Request{Change: &features.Change{Files: files}}, &history) {
		if value == 1 {
			rules = append(rules, jin22.Columns[i])
		}
	}
	slices.Sort(rules)
	return rules
}

func TestJin22HasElevenRules(t *testing.T) {
	if len(jin22Columns) != 11 {
		t.Errorf("the rules are %v", jin22Columns)
	}
	comment := editedFile("a.rb", datasets.Source, datasets.Comments, 1)
	spacing := editedFile("b.rb", datasets.Source, datasets.Formatting, 1)
	readme := editedFile("README.md", datasets.Doc, datasets.Content, 1)
	ignoreList := editedFile(".gitignore", datasets.Meta, datasets.Content, 1)
	release := editedFile("pom.xml", datasets.BuildFile, datasets.Version, 1)
	settings := editedFile("config/db.YML", datasets.Other, datasets.Content, 9)
	pipeline := editedFile(".travis.yml", datasets.CIFile, datasets.Content, 2)

	for _, c := range []struct {
		files []*datasets.FileChange
		want  []string
	}{
		{files: []*datasets.FileChange{comment}, want: []string{"only_comments", "only_comments_or_formatting"}},
		{files: []*datasets.FileChange{spacing}, want: []string{"only_formatting", "only_comments_or_formatting"}},
		{files: []*datasets.FileChange{comment, spacing}, want: []string{"only_comments_or_formatting"}},
		{files: []*datasets.FileChange{readme}, want: []string{"only_non_source"}},
		{files: []*datasets.FileChange{ignoreList}, want: []string{"only_meta"}},
		{files: []*datasets.FileChange{release}, want: []string{"only_version", "build_script"}},
		{files: []*datasets.FileChange{settings, comment}, want: []string{"configuration"}},
		{files: []*datasets.FileChange{pipeline}, want: []string{"configuration", "more_platforms"}},
	} {
		want := slices.Concat(c.want, []string{"not_reached_by_tests", "subsequent_failure"})
		slices.Sort(want)
		if got := jin22RulesThatHold(c.files...); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", c.files[0].Path, got, want)
		}
	}
}

const unminedBuilds = 4000

// skippedBy replays a project without a repository, whose first two builds fail and whose others pass.
func skippedBy(t *testing.T, setting infer.GateSetting, seed uint64) []bool {
	t.Helper()
	project := &datasets.Project{Builds: make([]datasets.Build, unminedBuilds)}
	project.Builds[0].Failed = true
	project.Builds[1].Failed = true

	fitted := testenv.Must(Fit([]infer.Gate{setting.Gate}, nil, 1))(t)
	engine := testenv.Must(infer.NewEngine(train.CautiousBundle()))(t).WithRivals(fitted)
	return replay.Builds(engine, project, []infer.GateSetting{setting}, replay.Conditions{Seed: seed})[0].Skipped
}

func TestRandomSkipsByChance(t *testing.T) {
	setting := infer.GateSetting{Gate: "random", Threshold: 0.3}
	skipped := skippedBy(t, setting, 1)
	count := 0.0
	for _, isSkipped := range skipped {
		if isSkipped {
			count++
		}
	}
	if math.Abs(count/unminedBuilds-0.3) > 0.025 {
		t.Errorf("at a chance of 0.3, %v of %d builds were skipped", count, unminedBuilds)
	}
	if slices.Equal(skipped, skippedBy(t, setting, 2)) {
		t.Error("another seed changed nothing")
	}
}

func TestRepeatLastSkipsOnlyAfterAPass(t *testing.T) {
	skipped := skippedBy(t, infer.GateSetting{Gate: "repeat_last", Threshold: 1}, 1)
	if slices.Index(skipped, true) != 3 || slices.Contains(skipped[3:], false) {
		t.Errorf("after two failures and a pass, it skips %v", skipped[:6])
	}
}

func TestAddRefusesAnUnclearTechnique(t *testing.T) {
	for name, technique := range map[string]Technique{
		"a rival's name":       {Name: "random", Risk: repeatLastRisk},
		"a strategy's name":    {Name: "prio", Risk: repeatLastRisk},
		"neither Risk nor Row": {Name: "new"},
		"both Risk and Row":    {Name: "new", Risk: repeatLastRisk, Row: jin22Row},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was added")
				}
			}()
			add(technique)
		})
	}
}
