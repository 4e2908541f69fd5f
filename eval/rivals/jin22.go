package rivals

import (
	"path"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
)

// Jin22 is a forest on eleven rules, each of which holds or does not.
func init() {
	add(Technique{Name: "jin22", Columns: jin22Columns, Row: jin22Row})
}

var jin22Columns = []string{
	// These are reasons to skip a build. Each must hold for every changed file.
	"only_comments",
	"only_formatting",
	"only_comments_or_formatting",
	"only_non_source",
	"only_meta",
	"only_version",
	"not_reached_by_tests",
	// These are reasons to run it.
	"build_script",
	"configuration",
	"more_platforms",
	"subsequent_failure",
}

func jin22Row(request infer.Request, history *features.History) []float64 {
	neededRules := features.Abdalkareem19(request.Change)
	only := func(allowed features.Rules) float64 { return features.Bit(neededRules&^allowed == 0) }
	anyFile := func(matches func(*datasets.FileChange) bool) float64 {
		return features.Bit(slices.ContainsFunc(request.Change.Files, matches))
	}
	return []float64{
		only(features.OnlyComments),
		only(features.OnlyFormatting),
		only(features.OnlyComments | features.OnlyFormatting),
		only(features.NonSourceFile),
		only(features.MetaFile),
		only(features.VersionRelease),
		features.Bit(!features.Gligoric15(request.Change)),
		anyFile(isBuildScript),
		anyFile(isConfiguration),
		anyFile(addsPlatforms),
		features.SubsequentFailure(history, request.Line),
	}
}

func isBuildScript(file *datasets.FileChange) bool { return file.Kind == datasets.BuildFile }

var configurationExtensions = []string{".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".properties"}

func isConfiguration(file *datasets.FileChange) bool {
	if file.Kind != datasets.Other {
		return file.Kind == datasets.CIFile
	}
	return slices.Contains(configurationExtensions, strings.ToLower(path.Ext(file.Path)))
}

// addsPlatforms takes any growth of a pipeline's file for a longer list of platforms, since a dataset keeps no text.
func addsPlatforms(file *datasets.FileChange) bool {
	return file.Kind == datasets.CIFile && file.Added > file.Deleted
}
