package eval

import (
	"fmt"
	"io"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/train"
)

// FaultMetrics is the part of [Metrics] about recorded faults.
type FaultMetrics struct {
	Cuts []FaultCutMetrics `json:"cuts"`
	// These are means over the projects.
	Hindsight    Number       `json:"with_hindsight"`
	FirstFailure Estimate     `json:"time_to_first_failure"`
	Orders       []FaultOrder `json:"orders"`
}

// FaultOrder says how soon one project's breaking faults were found.
type FaultOrder struct {
	Project string `json:"project"`
	// These add up the seconds until a test has failed.
	CISave         float64 `json:"cisave_seconds"`
	ShortestFirst  float64 `json:"shortest_first_seconds"`
	RecentlyFailed float64 `json:"recently_failed_per_second_seconds"`
	// FirstFailure is cisave's time as a share of that of the better rule in this project.
	FirstFailure Number `json:"time_to_first_failure"`
	// Hindsight is the same for the best order that there was.
	Hindsight Number `json:"with_hindsight"`
}

// FaultCutMetrics is what one cut did to all the projects.
type FaultCutMetrics struct {
	Setting string `json:"setting"`
	// Time is the mean over the projects of their Time.
	Time Estimate `json:"test_time"`
	FaultsCaught
	Projects []ProjectFaultMetrics `json:"projects"`
}

// ProjectFaultMetrics is what one cut did to one project.
type ProjectFaultMetrics struct {
	Project string `json:"project"`
	// Time is that of the tests that ran, as a share of all that evidence selected. It is over the undone fixes and the
	// seeded faults, whether they broke a test or not.
	Time Number `json:"test_time"`
	FaultsCaught
}

// FaultsCaught counts breaking faults. All is the undone fixes and the seeded ones together.
type FaultsCaught struct {
	All        Caught `json:"all"`
	UndoneFix  Caught `json:"undone_fixes"`
	Seeded     Caught `json:"seeded"`
	AmongEdits Caught `json:"among_other_edits"`
}

// Caught says of how many faults a failing test ran.
type Caught struct {
	Faults int      `json:"faults"`
	Missed int      `json:"missed"`
	Share  Estimate `json:"caught"`
}

// String gives the share and the counts.
func (c Caught) String() string {
	return fmt.Sprintf("%s (%d of %d)", c.Share.Value.Percent(), c.Faults-c.Missed, c.Faults)
}

// Metrics measures the decisions.
func (r *FaultResult) Metrics() *Metrics {
	metrics := &Metrics{
		Version:     MetricsVersion,
		Fingerprint: datasets.Fingerprint(train.AsProjects(r.Projects)),
		Seed:        r.Seed,
		Folds:       make([][]string, r.Folds.Count()),
		InSample:    []string{},
		Flattered:   []string{},
		Settings:    []SettingMetrics{},
		Faults:      &FaultMetrics{},
	}
	for p, project := range r.Projects {
		result := r.projects[p]
		metrics.Folds[r.Folds[p]] = append(metrics.Folds[r.Folds[p]], project.Name)
		if result.isFlattered {
			metrics.InSample = append(metrics.InSample, project.Name)
			metrics.Flattered = []string{string(infer.StrategyCISave) + testsSuffix}
		}
		betterRule := min(result.shortestFirst, result.recentlyFailed)
		metrics.Faults.Orders = append(metrics.Faults.Orders, FaultOrder{
			Project:        project.Name,
			CISave:         result.firstFailure,
			ShortestFirst:  result.shortestFirst,
			RecentlyFailed: result.recentlyFailed,
			FirstFailure:   Number(result.firstFailure / betterRule),
			Hindsight:      Number(result.hindsight / betterRule),
		})
	}
	shares := Values(metrics.Faults.Orders, func(order FaultOrder) Number { return order.FirstFailure })
	metrics.Faults.FirstFailure = meanOfMeans(r.Seed, sortedDefined(shares))
	metrics.Faults.Hindsight = Mean(Values(metrics.Faults.Orders, func(o FaultOrder) Number { return o.Hindsight }))
	for cut := range r.Cuts {
		metrics.Faults.Cuts = append(metrics.Faults.Cuts, r.measureCut(cut))
	}
	return metrics
}

// measureCut takes the index of a cut.
func (r *FaultResult) measureCut(cut int) FaultCutMetrics {
	metrics := FaultCutMetrics{Setting: infer.TestSetting{Cut: r.Cuts[cut]}.String()}
	var all []int
	for p, project := range r.Projects {
		all = append(all, p)
		metrics.Projects = append(metrics.Projects, ProjectFaultMetrics{
			Project:      project.Name,
			Time:         1 - savedShare(r.trialsOf(cut, p, replay.UndoneFix, replay.Seeded)),
			FaultsCaught: r.caught(cut, p),
		})
	}
	times := Values(metrics.Projects, func(project ProjectFaultMetrics) Number { return project.Time })
	metrics.Time = meanOfMeans(r.Seed, sortedDefined(times))
	metrics.FaultsCaught = r.caught(cut, all...)
	return metrics
}

// caught takes the indices of a cut and of some projects.
func (r *FaultResult) caught(cut int, projects ...int) FaultsCaught {
	of := func(kinds ...replay.FaultKind) Caught {
		var seen []float64
		missed := 0
		for _, project := range projects {
			for _, trial := range r.trialsOf(cut, project, kinds...) {
				if trial.Failed {
					seen = append(seen, features.Bit(trial.Seen))
					missed += int(features.Bit(!trial.Seen))
				}
			}
		}
		return Caught{Faults: len(seen), Missed: missed, Share: proportion(seen)}
	}
	return FaultsCaught{
		All:        of(replay.UndoneFix, replay.Seeded),
		UndoneFix:  of(replay.UndoneFix),
		Seeded:     of(replay.Seeded),
		AmongEdits: of(replay.AmongEdits),
	}
}

func (r *FaultResult) trialsOf(cut, project int, kinds ...replay.FaultKind) []Trial {
	var trials []Trial
	for i, trial := range r.projects[project].trials[cut] {
		if slices.Contains(kinds, r.Projects[project].Faults[i].Kind) {
			trials = append(trials, trial)
		}
	}
	return trials
}

// FeaturedCut returns the index of the cut whose recall is nearest to the target, or else zero.
func (r *FaultResult) FeaturedCut(target float64) int {
	policies := make([]TestPolicy, len(r.Cuts))
	for i, cut := range r.Cuts {
		policies[i].Cut = cut
	}
	return FeaturedTestPolicy(policies, target)
}

// FeaturedTrials is like [Result.FeaturedTrials].
func (r *FaultResult) FeaturedTrials(target float64) []Trials {
	cut := r.FeaturedCut(target)
	trials := Trials{Subject: "faults", Setting: infer.TestSetting{Cut: r.Cuts[cut]}.String()}
	for p, result := range r.projects {
		trials.ByProject = append(trials.ByProject, r.trialsOf(cut, p, replay.UndoneFix, replay.Seeded))
		trials.Flatters = trials.Flatters || result.isFlattered
	}
	return []Trials{trials}
}

func (m *Metrics) writeFaults(out io.Writer) {
	const heading = "recorded faults, model %s; %d projects, with times as means over them\n"
	fmt.Fprintf(out, heading, m.Model, len(m.Faults.Orders))
	writeRow(out, "cut", "test time", "faults caught", "undone fixes", "seeded faults", "among other edits")
	for _, cut := range m.Faults.Cuts {
		writeRow(out, cut.Setting, cut.Time.Value.Percent(),
			cut.All.String(), cut.UndoneFix.String(), cut.Seeded.String(), cut.AmongEdits.String())
	}
	fmt.Fprintln(out, "test time is a share of that of all the tests that evidence selects")
	fmt.Fprintf(out, "the first failure takes %s of the time that it does under the better of %s and %s\n",
		m.Faults.FirstFailure.Percent(), infer.StrategyShortestFirst, infer.StrategyRecentlyFailedPerSecond)
	fmt.Fprintf(out, "with hindsight it would take %s\n", m.Faults.Hindsight.Percent())
}
