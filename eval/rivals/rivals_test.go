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

func TestJin22HasElevenRules(t *testing.T) {
	file := func(path string, kind datasets.FileKind, edit datasets.Edit, added int) *datasets.FileChange {
		return &datasets.FileChange{Path: path, Kind: kind, Edit: edit, Added: added, Deleted: 1}
	}
	comment := file("a.rb", datasets.Source, datasets.Comments, 1)
	spacing := file("b.rb", datasets.Source, datasets.Formatting, 1)
	jin22, _ := Named("jin22")
	for _, c := range []struct {
		files []*datasets.FileChange
		want  []string
	}{
		{[]*datasets.FileChange{comment}, []string{"only_comments", "only_comments_or_formatting"}},
		{[]*datasets.FileChange{spacing}, []string{"only_formatting", "only_comments_or_formatting"}},
		{[]*datasets.FileChange{comment, spacing}, []string{"only_comments_or_formatting"}},
		{[]*datasets.FileChange{file("README.md", datasets.Doc, datasets.Content, 1)}, []string{"only_non_source"}},
		{[]*datasets.FileChange{file(".gitignore", datasets.Meta, datasets.Content, 1)}, []string{"only_meta"}},
		{[]*datasets.FileChange{file("pom.xml", datasets.BuildFile, datasets.Version, 1)}, []string{"only_version", "build_script"}},
		{[]*datasets.FileChange{file("config/db.YML", datasets.Other, datasets.Content, 9), comment}, []string{"configuration"}},
		{[]*datasets.FileChange{file(".travis.yml", datasets.CIFile, datasets.Content, 2)}, []string{"configuration", "more_platforms"}},
	} {
		var history features.History
		history.Observe(features.Run{Failed: true})
		var got []string
		for i, value := range jin22.Row(infer.Request{Change: &features.Change{Files: c.files}}, &history) {
			if value == 1 {
				got = append(got, jin22.Columns[i])
			}
		}
		if want := slices.Concat(c.want, []string{"not_reached_by_tests", "subsequent_failure"}); len(jin22.Columns) != 11 || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: got %v", c.files[0].Path, got)
		}
	}
}

func TestNaiveRivalsNeedNoRepository(t *testing.T) {
	project := &datasets.Project{Builds: make([]datasets.Build, 4000)}
	project.Builds[0].Failed, project.Builds[1].Failed = true, true
	engine := testenv.Must(infer.NewEngine(train.CautiousBundle()))(t).WithRivals(testenv.Must(Fit([]infer.Gate{"random", "repeat_last"}, nil, 1))(t))
	replay := func(seed uint64) []replay.Result {
		return replay.Builds(engine, project, []infer.GateSetting{{Gate: "random", Threshold: 0.3}, {Gate: "repeat_last", Threshold: 1}}, replay.Conditions{Seed: seed})
	}
	random := replay(1)[0].Skipped
	repeat := replay(1)[1].Skipped
	skipped := 0.0
	for _, skip := range random {
		skipped += features.Bit(skip)
	}
	if math.Abs(skipped/4000-0.3) > 0.025 || slices.Equal(random, replay(2)[0].Skipped) {
		t.Errorf("at a chance of 0.3, %v of 4000 builds were skipped, or the seed changed nothing", skipped)
	}
	if slices.Index(repeat, true) != 3 || slices.Contains(repeat[3:], false) {
		t.Errorf("after two failures and a pass, it skips %v", repeat[:6])
	}
}
