package rivals

import (
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// Jin22 is a forest on seven rules for skipping, each of which must hold for every changed file, and four for running.
func init() {
	add(Technique{Name: "jin22", Row: jin22Row, Columns: []string{
		"only_comments", "only_formatting", "only_comments_or_formatting", "only_non_source", "only_meta", "only_version", "not_reached_by_tests",
		"build_script", "configuration", "more_platforms", "subsequent_failure",
	}})
}

func jin22Row(request infer.Request, history *features.History) []float64 {
	some := func(matches func(*datasets.FileChange) bool) float64 {
		return features.Bit(slices.ContainsFunc(request.Change.Files, matches))
	}
	rules := features.Abdalkareem19(request.Change)
	only := func(allowed features.Rules) float64 { return features.Bit(rules&^allowed == 0) }
	return []float64{
		only(features.OnlyComments), only(features.OnlyFormatting), only(features.OnlyComments | features.OnlyFormatting),
		only(features.NonSourceFile), only(features.MetaFile), only(features.VersionRelease), features.Bit(!features.Gligoric15(request.Change)),
		some(func(f *datasets.FileChange) bool { return f.Kind == datasets.BuildFile }),
		some(isConfiguration),
		// The dataset keeps no text, so a pipeline's file that grew stands for a longer list of platforms.
		some(func(f *datasets.FileChange) bool { return f.Kind == datasets.CIFile && f.Added > f.Deleted }),
		features.SubsequentFailure(history, request.Line),
	}
}

var configurationTypes = []string{".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".properties"}

func isConfiguration(f *datasets.FileChange) bool {
	return f.Kind == datasets.CIFile || (f.Kind == datasets.Other && slices.Contains(configurationTypes, strings.ToLower(path.Ext(f.Path))))
}
