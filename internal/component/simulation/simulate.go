// Package simulation estimates how much time teams would save by sharing their work through a hub.
//
// It replays a [Timeline] of releases. After each release, every team, called a tester, tests the configurations that
// the release has made new for its own component. No command runs: each build and test takes the time that the file
// gives, and passes. The configurations come from the real planner, and environments are picked as the hub picks them.
//
// The cost is added up under the three strategies of the paper on Conch, which are to share nothing, to share test
// results, and to share built environments as well. See [Cost].
//
// Start with [Load] and [Timeline.Simulate]. What one configuration costs under each strategy is in strategies.go.
package simulation

import (
	"errors"
	"math/rand/v2"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub/api"
)

// Report is the outcome of a simulation.
type Report struct {
	Inputs Inputs `json:"inputs"`
	// Releases counts those that were replayed.
	Releases int `json:"releases"`
	// Orders counts the replays, each with other random orders of the testers.
	Orders  int    `json:"orders"`
	Seed    uint64 `json:"seed"`
	Testers []Cost `json:"testers"`
	Total   Cost   `json:"total"`
}

// Cost holds the seconds that a tester spends under each strategy, as a mean over the replays.
type Cost struct {
	Tester         string `json:"tester"`
	Configurations int    `json:"configurations"`
	// NoSharing is the paper's strategy 1: every configuration is built and tested from nothing.
	NoSharing float64 `json:"no_sharing"`
	// SharedResults is its strategy 2: providers are built again, but not tested again once anyone has seen them pass.
	SharedResults float64 `json:"results"`
	// SharedEnvironments is its strategy 3: providers that anyone has built are fetched, and not built again.
	SharedEnvironments float64 `json:"environments"`
	// OwnEnvironments is strategy 3 with a separate hub for each tester. It shows what is saved without a second team.
	OwnEnvironments float64 `json:"own_only"`
}

// PercentSaved compares the seconds under one strategy with NoSharing. It is 0 for a tester that had nothing to do.
func (c Cost) PercentSaved(seconds float64) float64 {
	const leastDivisor = 1e-9
	return 100 * (c.NoSharing - seconds) / max(c.NoSharing, leastDivisor)
}

func (c *Cost) add(other Cost) {
	c.Configurations += other.Configurations
	c.NoSharing += other.NoSharing
	c.SharedResults += other.SharedResults
	c.SharedEnvironments += other.SharedEnvironments
	c.OwnEnvironments += other.OwnEnvironments
}

// A round is the work that one release brings. It holds the jobs of each tester, by the tester's index.
type round [][]job

// Simulate replays the timeline as many times as there are orders, each time from an empty hub.
// Whoever comes first after a release pays for building it, so the testers come in a random order at each one.
func (t *Timeline) Simulate(orders int, seed uint64) (Report, error) {
	rounds, err := t.planRounds()
	if err != nil {
		return Report{}, err
	}

	costs := make([]Cost, len(t.Testers))
	for tester, name := range t.Testers {
		costs[tester].Tester = name
		for _, jobs := range rounds {
			costs[tester].Configurations += len(jobs[tester])
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for range orders {
		t.replay(rounds, random, costs, float64(orders))
	}

	total := Cost{Tester: "all"}
	for _, cost := range costs {
		total.add(cost)
	}
	if total.Configurations == 0 {
		return Report{}, errors.New("no release from the start on gives a tester anything to do")
	}
	return Report{
		Inputs:   t.Inputs,
		Releases: len(rounds),
		Orders:   orders,
		Seed:     seed,
		Testers:  costs,
		Total:    total,
	}, nil
}

// planRounds returns a round for each release that is replayed.
func (t *Timeline) planRounds() ([]round, error) {
	releases := t.releasesToReplay()
	rounds := make([]round, len(releases))
	for i := range releases {
		before := planner.Snapshot{Graph: t.graph, Unreleased: releases[i:]}
		after := planner.Snapshot{Graph: t.graph, Unreleased: releases[i+1:]}

		rounds[i] = make(round, len(t.Testers))
		for tester, subject := range t.Testers {
			plan, err := after.Plan(subject, before)
			if err != nil {
				return nil, err
			}
			for _, configuration := range plan {
				rounds[i][tester] = append(rounds[i][tester], t.newJob(configuration))
			}
		}
	}
	return rounds, nil
}

func (t *Timeline) newJob(configuration planner.Configuration) job {
	j := make(job, len(configuration))
	for i, instance := range configuration {
		j[i] = step{
			Component:   t.Components[instance.Component],
			fingerprint: api.Digest(configuration.Subconfiguration(i)),
		}
	}
	return j
}

// replay plays the rounds once, and adds to each tester's cost its share of the mean over all replays.
func (t *Timeline) replay(rounds []round, random *rand.Rand, costs []Cost, replays float64) {
	resultsHub := newModelHub()
	environmentsHub := newModelHub()
	ownHubs := make([]modelHub, len(t.Testers))
	for tester := range ownHubs {
		ownHubs[tester] = newModelHub()
	}

	for _, jobs := range rounds {
		for _, tester := range random.Perm(len(t.Testers)) {
			cost := &costs[tester]
			for _, j := range jobs[tester] {
				cost.NoSharing += j.runAlone() / replays
				cost.SharedResults += resultsHub.runSharingResults(j) / replays
				cost.SharedEnvironments += environmentsHub.runSharingEnvironments(j, t.MegabytesPerSecond) / replays
				cost.OwnEnvironments += ownHubs[tester].runSharingEnvironments(j, t.MegabytesPerSecond) / replays
			}
		}
	}
}
