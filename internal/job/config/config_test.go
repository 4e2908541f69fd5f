package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/testenv"
)

func load(t *testing.T, text string) (Config, error) {
	root := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(root, FileName), []byte(text), 0o600))
	return Load(root)
}

func settingsOf(t *testing.T, text string, flags Overrides) Settings {
	t.Helper()
	return testenv.Must(testenv.Must(load(t, text))(t).With(flags))(t)
}

func TestWithoutAFileTheDefaultsHold(t *testing.T) {
	config := testenv.Must(Load(t.TempDir()))(t)
	if config.Technique != infer.DefaultTechnique || config.Select != Dependencies || config.Guards.AuditOneIn != 20 {
		t.Errorf("got %+v", config)
	}
}

func TestAWrongFileIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"recal = 0.9":                      `no setting "recal"`,
		"[guards]\ninputs = ['a']":         "guards.inputs",
		"ignore = 'docs'":                  "line 1",
		"recall = 95":                      "between 0 and 1",
		"recall = 0.9\npercent = 5":        "both set",
		"technique = 'best'":               "choose from",
		"technique = 'prio'\nrecall = 0.9": "has one setting",
		"time = 'soon'":                    "no length of time",
		"select = 'some'":                  "choose",
		"[costs]\nengineers = -1":          "positive",
		"[costs]\ndelay_hours = nan":       "positive",
		"guards.off = ['cisave-files']":    "choose from",
		"guards.audit_one_in = 0":          "guards.off",
		"ignore = ['[']":                   "not a glob",
		"suites.api.inputs = ['!docs']":    "not a glob",
		"always = ['a.py::test_b']":        "name the whole file",
		"[[depends]]\ntests = ['a.py']":    "needs both",
	} {
		_, err := load(t, text)
		if err == nil || !strings.HasPrefix(err.Error(), FileName+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestAFlagDropsTheSettingsThatItCannotGoWith(t *testing.T) {
	for _, c := range []struct {
		file  string
		flags Overrides
		// want is a file that gives the same configuration without flags.
		want string
	}{
		{"time = '1m'", Overrides{}, "time = '60s'"},
		{"time = '1m'", Overrides{Recall: new(0.9)}, "recall = 0.9"},
		{"time = '1m'", Overrides{Select: All}, "select = 'all'"},
		{"time = '1m'", Overrides{Technique: "prio"}, "technique = 'prio'"},
		{"time = '1m'", Overrides{Technique: "cisave_risk"}, "technique = 'cisave_risk'\ntime = '1m'"},
		{"recall = 0.9\nselect = 'all'", Overrides{Percent: new(5.0)}, "percent = 5"},
		{"recall = 0.9", Overrides{Threshold: new(0.1)}, ""},
		{"recall = 0.9", Overrides{Technique: "gligoric15"}, "technique = 'gligoric15'"},
		{"recall = 0.9", Overrides{Technique: "hybridcisave"}, "technique = 'hybridcisave'\nrecall = 0.9"},
		{"select = 'all'", Overrides{Technique: "freqselect"}, "technique = 'freqselect'"},
		{"observe = true\nreorder = true", Overrides{Observe: new(false)}, "reorder = true"},
	} {
		want := testenv.Must(load(t, c.want))(t)
		if diff := cmp.Diff(want, settingsOf(t, c.file, c.flags).config); diff != "" {
			t.Errorf("%q with %+v: %s", c.file, c.flags, diff)
		}
	}
}

func TestFlagsThatDoNotGoTogetherAreNamed(t *testing.T) {
	for want, flags := range map[string]Overrides{
		"--percent is 101":       {Percent: new(101.0)},
		"--percent leaves tests": {Percent: new(5.0), Select: All},
		"--threshold is for":     {Technique: "prio", Threshold: new(0.1)},
	} {
		if _, err := Default().With(flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATechniqueThatOnlyOrdersReordersUnlessTheFlagForbids(t *testing.T) {
	implied := settingsOf(t, "technique = 'prio'", Overrides{})
	forbidden := settingsOf(t, "technique = 'prio'", Overrides{Reorder: new(false)})
	usual := settingsOf(t, "", Overrides{})
	if !implied.Reorders() || !implied.AsksForOrder() {
		t.Error("prio does not reorder")
	}
	if forbidden.Reorders() || forbidden.AsksForOrder() || usual.Reorders() || usual.AsksForOrder() {
		t.Error("tests are reordered without a request")
	}
}

func TestTheGateAndTheCutShareARecall(t *testing.T) {
	for _, c := range []struct {
		file  string
		flags Overrides
		gate  infer.GateSetting
		cut   infer.Cut
	}{
		{"", Overrides{}, infer.GateSetting{Gate: infer.GateCISave}, infer.Cut{}},
		{"recall = 0.99", Overrides{}, infer.AtRecall(0.995), infer.Cut{Kind: infer.ByRecall, Value: 0.995}},
		{"recall = 0.99", Overrides{Select: All}, infer.AtRecall(0.99), infer.Cut{}},
		{
			"time = '2m'", Overrides{Threshold: new(0.25)},
			infer.GateSetting{Gate: infer.GateCISave, Threshold: 0.25}, infer.Cut{Kind: infer.ByTime, Value: 120},
		},
	} {
		policy := testenv.Must(settingsOf(t, c.file, c.flags).Load(t.TempDir()))(t).Policy
		if policy.Gate != c.gate || policy.Tests.Cut != c.cut || !policy.Guards.Enabled {
			t.Errorf("%q with %+v gives %+v", c.file, c.flags, policy)
		}
	}
}

func TestOnlyTheFilesModelStartsFromTheRoot(t *testing.T) {
	const file = "model = 'bundle'"
	if got := settingsOf(t, file, Overrides{}).bundleName("root"); got != filepath.Join("root", "bundle") {
		t.Errorf("the file names %q", got)
	}
	if got := settingsOf(t, file, Overrides{Model: "other"}).bundleName("root"); got != "other" {
		t.Errorf("the flag names %q", got)
	}
}

func TestWhatConcernsASuite(t *testing.T) {
	const file = "inputs = ['web']\nignore = ['**/*.md', '.*']\nsuites.api = {inputs = ['/api/'], ignore = ['api/gen']}"
	scope := testenv.Must(load(t, file))(t).ScopeOf("api")
	for _, c := range []struct {
		change   datasets.FileChange
		concerns bool
	}{
		{datasets.FileChange{Path: "api/v1/a.go", Kind: datasets.Source}, true},
		{datasets.FileChange{Path: "api/gen/a.go", Kind: datasets.Source}, false},
		{datasets.FileChange{Path: "api/README.md"}, false},
		{datasets.FileChange{Path: "web/a.js", Kind: datasets.Source}, false},
		{datasets.FileChange{Path: "web/package.json", Kind: datasets.BuildFile}, false},
		{datasets.FileChange{Path: "go.mod", Kind: datasets.BuildFile}, true},
		{datasets.FileChange{Path: "ci/Jenkinsfile", Kind: datasets.CIFile}, true},
		{datasets.FileChange{Path: ".gitlab-ci.yml", Kind: datasets.CIFile}, false},
		{datasets.FileChange{Path: FileName, Kind: datasets.CIFile}, true},
	} {
		if got := scope.Concerns(&c.change); got != c.concerns {
			t.Errorf("%s: got %v", c.change.Path, got)
		}
	}
}
