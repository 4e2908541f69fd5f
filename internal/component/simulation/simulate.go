// Package simulation replays a history of releases under Conch's three strategies for sharing, and adds up their cost.
// It plans with the real planner, and picks environments as the hub does.
package simulation

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub"
)

// Cost is in seconds, as a mean over the orders in which testers may come.
type Cost struct {
	Tester         string `json:"tester"`
	Configurations int    `json:"configurations"`
	// These are the paper's strategies 1 to 3.
	NoSharing    float64 `json:"no_sharing"`
	Results      float64 `json:"results"`
	Environments float64 `json:"environments"`
	// OwnOnly is the third, if each tester had a hub of its own.
	OwnOnly float64 `json:"own_only"`
}

// Simulation is the outcome.
type Simulation struct {
	Inputs   Inputs `json:"inputs"`
	Releases int    `json:"releases"`
	Orders   int    `json:"orders"`
	Seed     uint64 `json:"seed"`
	Testers  []Cost `json:"testers"`
	Total    Cost   `json:"total"`
}

// job is a configuration: its components, providers first.
type job []part

type part struct {
	Component
	fingerprint string
}

// Simulate starts with an empty hub. At each release the testers come in a random order, and test what is new to them.
func (h *History) Simulate(orders int, seed uint64) (Simulation, error) {
	releases := h.toReplay()
	s := Simulation{Inputs: h.Inputs, Releases: len(releases), Orders: orders, Seed: seed, Testers: make([]Cost, len(h.Testers)), Total: Cost{Tester: "all"}}
	jobs, err := h.plan(releases, s.Testers)
	if err != nil {
		return s, err
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for range orders {
		results := newStore()
		shared := newStore()
		own := make([]store, len(h.Testers))
		for tester := range own {
			own[tester] = newStore()
		}
		for _, byTester := range jobs {
			for _, tester := range random.Perm(len(h.Testers)) {
				for _, j := range byTester[tester] {
					cost := &s.Testers[tester]
					cost.NoSharing += newStore().shareResults(j) / float64(orders)
					cost.Results += results.shareResults(j) / float64(orders)
					cost.Environments += shared.shareEnvironments(j, h.MegabytesPerSecond) / float64(orders)
					cost.OwnOnly += own[tester].shareEnvironments(j, h.MegabytesPerSecond) / float64(orders)
				}
			}
		}
	}
	for _, c := range s.Testers {
		t := s.Total
		s.Total = Cost{t.Tester, t.Configurations + c.Configurations, t.NoSharing + c.NoSharing, t.Results + c.Results, t.Environments + c.Environments, t.OwnOnly + c.OwnOnly}
	}
	if s.Total.Configurations == 0 {
		err = errors.New("no release from the start on gives a tester anything to do")
	}
	return s, err
}

// plan returns the jobs by release and tester, and counts them.
func (h *History) plan(releases []planner.Release, costs []Cost) (jobs [][][]job, err error) {
	for r := range releases {
		before := planner.Moment{Graph: h.graph, Withheld: releases[r:]}
		after := planner.Moment{Graph: h.graph, Withheld: releases[r+1:]}
		jobs = append(jobs, make([][]job, len(h.Testers)))
		for tester, subject := range h.Testers {
			plan, err := after.Plan(subject, before)
			if err != nil {
				return nil, err
			}
			for _, configuration := range plan {
				j := make(job, len(configuration))
				for i, instance := range configuration {
					j[i] = part{h.Components[instance.Component], hub.Digest(configuration.Under(i))}
				}
				jobs[r][tester] = append(jobs[r][tester], j)
			}
			costs[tester].Tester, costs[tester].Configurations = subject, costs[tester].Configurations+len(plan)
		}
	}
	return jobs, nil
}

// store is a hub on which everything has passed. Environments are by their top layer.
type store struct {
	passed       map[string]bool
	environments map[string][]hub.Environment
}

func newStore() store { return store{map[string]bool{}, map[string][]hub.Environment{}} }

func (s store) buildAndTest(p part) float64 {
	if s.passed[p.fingerprint] {
		return p.BuildSeconds
	}
	s.passed[p.fingerprint] = true
	return p.BuildSeconds + p.TestSeconds
}

func (s store) shareResults(j job) (seconds float64) {
	if s.passed[j[len(j)-1].fingerprint] {
		return 0
	}
	for _, p := range j {
		seconds += s.buildAndTest(p)
	}
	return seconds
}

// shareEnvironments pays for sending each new layer, as for fetching each old one.
func (s store) shareEnvironments(j job, megabytesPerSecond float64) (seconds float64) {
	if s.passed[j[len(j)-1].fingerprint] {
		return 0
	}
	var stored []hub.Environment
	for _, p := range j {
		stored = append(stored, s.environments[p.fingerprint]...)
	}
	layers := hub.Nearest(stored, func(fingerprint string) bool {
		return slices.ContainsFunc(j, func(p part) bool { return p.fingerprint == fingerprint })
	}).Layers
	for _, p := range j {
		seconds += p.Megabytes / megabytesPerSecond
		if !slices.ContainsFunc(layers, func(l hub.Layer) bool { return l.Fingerprint == p.fingerprint }) {
			seconds += s.buildAndTest(p)
			layers = append(slices.Clip(layers), hub.Layer{Fingerprint: p.fingerprint, BuildSeconds: p.BuildSeconds})
			s.environments[p.fingerprint] = append(s.environments[p.fingerprint], hub.Environment{Layers: layers})
		}
	}
	return seconds
}
