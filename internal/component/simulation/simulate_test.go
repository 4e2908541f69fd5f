package simulation

import (
	"math"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/testenv"
)

const graphText = `[components]
base = {versions = ["1"]}
lib = {versions = ["1", "2", "3"], requires = "base"}
a = {versions = ["1"], requires = "lib"}
b = {versions = ["1"], requires = "lib"}
`

const timelineText = `testers = ["a", "b"]
start = 2023-01-01
megabytes_per_second = 4

[inputs]
graph = "invented"
testers = "invented"
releases = "invented"
times = "invented"
sizes = "invented"
bandwidth = "invented"

[components]
base = {build_seconds = 1000, test_seconds = 200, megabytes = 8, released = {1 = 2022-01-01}}
a = {build_seconds = 10, test_seconds = 2, released = {1 = 2022-01-01}}
b = {build_seconds = 10, test_seconds = 2, released = {1 = 2022-01-01}}

[components.lib]
build_seconds = 100
test_seconds = 20
megabytes = 4
released = {1 = 2022-01-01, 2 = 2023-01-01, 3 = 2023-06-01}
`

func loadTimeline(t *testing.T, text string) (*Timeline, error) {
	graph := testenv.Must(planner.Load(testenv.WriteFile(t, "components.toml", graphText)))(t)
	return Load(testenv.WriteFile(t, "releases.toml", text), graph)
}

// Two releases of lib give two testers four configurations, each of which moves 3 s of layers.
func TestCostsWorkedByHand(t *testing.T) {
	timeline := testenv.Must(loadTimeline(t, timelineText))(t)
	report := testenv.Must(timeline.Simulate(100, 1))(t)
	total := report.Total

	for _, c := range []struct {
		name      string
		got, want float64
	}{
		{"no sharing", total.NoSharing, 4 * (1200 + 120 + 12)},
		{"shared results", total.SharedResults, 4*(1000+100+12) + 200 + 2*20},
		{"shared environments", total.SharedEnvironments, 1200 + 2*120 + 4*12 + 4*3},
		{"own environments", total.OwnEnvironments, 2*1200 + 4*120 + 4*12 + 4*3},
	} {
		if math.Abs(c.got-c.want) > 1e-6 {
			t.Errorf("%s costs %v, want %v", c.name, c.got, c.want)
		}
	}
	if report.Releases != 2 || total.Configurations != 4 {
		t.Errorf("got %d releases and %d configurations, want 2 and 4", report.Releases, total.Configurations)
	}
	if share := report.Testers[0].SharedEnvironments / total.SharedEnvironments; share < 0.4 || share > 0.6 {
		t.Errorf("one tester bears %v of the cost, though either should come first about as often", share)
	}
}

func TestPercentSaved(t *testing.T) {
	if got := (Cost{NoSharing: 200}).PercentSaved(150); got != 25 {
		t.Errorf("150 s in place of 200 s saves %v%%, want 25%%", got)
	}
	if got := (Cost{}).PercentSaved(0); got != 0 {
		t.Errorf("a tester with nothing to do saves %v%%, want 0%%", got)
	}
}

func TestInputsMustBeWholeAndLabelled(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`times = "invented"`, `times = "typical"`, `must be "measured" or "invented"`},
		{`, 3 = 2023-06-01`, ``, "lib needs a date"},
		{"build_seconds = 100\n", "build_seconds = nan\n", "lib needs build_seconds"},
		{`["a", "b"]`, `["c"]`, `no component "c"`},
		{`second = 4`, `second = 0`, "above zero"},
	} {
		_, err := loadTimeline(t, strings.Replace(timelineText, c.old, c.replacement, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q for %q gives %v, want %q", c.replacement, c.old, err, c.want)
		}
	}
}
