package simulation

import (
	"math"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/testenv"
)

const (
	graphText = `components = {base.versions = ["1"], lib = {versions = ["1", "2", "3"], requires = "base"}, a = {versions = ["1"], requires = "lib"}, b = {versions = ["1"], requires = "lib"}}`

	historyText = `testers = ["a", "b"]
start = 2023-01-01
megabytes_per_second = 4
inputs = {graph = "invented", testers = "invented", releases = "invented", times = "invented", sizes = "invented", bandwidth = "invented"}
[components]
base = {build_seconds = 1000, test_seconds = 200, megabytes = 8, released = {1 = 2022-01-01}}
lib = {build_seconds = 100, test_seconds = 20, megabytes = 4, released = {1 = 2022-01-01, 2 = 2023-01-01, 3 = 2023-06-01}}
a = {build_seconds = 10, test_seconds = 2, released = {1 = 2022-01-01}}
b = {build_seconds = 10, test_seconds = 2, released = {1 = 2022-01-01}}
`
)

func load(t *testing.T, history string) (*History, error) {
	return Load(testenv.WriteFile(t, "releases.toml", history), testenv.Must(planner.Load(testenv.WriteFile(t, "components.toml", graphText)))(t))
}

// Two releases of lib give two testers four configurations, each of which moves 3 s of layers.
func TestCostsWorkedByHand(t *testing.T) {
	s := testenv.Must(testenv.Must(load(t, historyText))(t).Simulate(100, 1))(t)
	for name, c := range map[string][2]float64{
		"no sharing":   {s.Total.NoSharing, 4 * (1200 + 120 + 12)},
		"results":      {s.Total.Results, 4*(1000+100+12) + 200 + 2*20},
		"environments": {s.Total.Environments, 1200 + 2*120 + 4*12 + 4*3},
		"own only":     {s.Total.OwnOnly, 2*1200 + 4*120 + 4*12 + 4*3},
	} {
		if math.Abs(c[0]-c[1]) > 1e-6 {
			t.Errorf("%s costs %v, want %v", name, c[0], c[1])
		}
	}
	if share := s.Testers[0].Environments / s.Total.Environments; s.Releases != 2 || s.Total.Configurations != 4 || share < 0.4 || share > 0.6 {
		t.Errorf("got %+v; either tester should come first about as often", s)
	}
}

func TestInputsMustBeWholeAndLabelled(t *testing.T) {
	for _, c := range [][3]string{
		{`times = "invented"`, `times = "typical"`, `must be "measured" or "invented"`},
		{`, 3 = 2023-06-01`, ``, "lib needs a date"},
		{`build_seconds = 100,`, `build_seconds = nan,`, "lib needs build_seconds"},
		{`["a", "b"]`, `["c"]`, `no component "c"`},
		{`second = 4`, `second = 0`, "above zero"},
	} {
		if _, err := load(t, strings.Replace(historyText, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gives %v, want %q", c[1], err, c[2])
		}
	}
}
