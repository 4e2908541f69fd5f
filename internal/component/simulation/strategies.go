package simulation

import (
	"slices"

	"github.com/cisave/cisave/internal/hub/api"
)

// A job is a configuration to test. It has a step for each component, with providers first and the subject last.
type job []step

type step struct {
	Component
	// fingerprint identifies the component's version together with all that it is built on.
	fingerprint string
}

func (j job) subject() step {
	return j[len(j)-1]
}

func (j job) has(fingerprint string) bool {
	return slices.ContainsFunc(j, func(s step) bool { return s.fingerprint == fingerprint })
}

// runAlone returns the seconds that a job takes without a hub.
func (j job) runAlone() float64 {
	seconds := 0.0
	for _, s := range j {
		seconds += s.BuildSeconds + s.TestSeconds
	}
	return seconds
}

// A modelHub stands for a hub on which everything that was tested has passed.
type modelHub struct {
	// passed holds fingerprints.
	passed map[string]bool
	// environments holds the stored ones, by the fingerprint of their top layer.
	environments map[string][]api.Environment
}

func newModelHub() modelHub {
	return modelHub{
		passed:       map[string]bool{},
		environments: map[string][]api.Environment{},
	}
}

// runSharingResults returns the seconds that a job takes if the hub shares results only, and stores its results.
func (h modelHub) runSharingResults(j job) float64 {
	if h.passed[j.subject().fingerprint] {
		return 0
	}
	seconds := 0.0
	for _, s := range j {
		seconds += h.buildAndTest(s)
	}
	return seconds
}

// runSharingEnvironments returns the seconds that a job takes if it starts from the nearest stored environment,
// and stores its results and the environments that it builds.
func (h modelHub) runSharingEnvironments(j job, megabytesPerSecond float64) float64 {
	if h.passed[j.subject().fingerprint] {
		return 0
	}

	seconds := 0.0
	layers := h.nearestEnvironment(j).Layers
	for _, s := range j {
		// Every layer moves once: an old one is fetched, and a new one is sent.
		seconds += s.Megabytes / megabytesPerSecond
		fetched := slices.ContainsFunc(layers, func(layer api.Layer) bool { return layer.Fingerprint == s.fingerprint })
		if fetched {
			continue
		}

		seconds += h.buildAndTest(s)
		// The slice is clipped so that appending cannot write into a stored environment.
		layers = append(slices.Clip(layers), api.Layer{Fingerprint: s.fingerprint, BuildSeconds: s.BuildSeconds})
		h.environments[s.fingerprint] = append(h.environments[s.fingerprint], api.Environment{Layers: layers})
	}
	return seconds
}

func (h modelHub) nearestEnvironment(j job) api.Environment {
	var stored []api.Environment
	for _, s := range j {
		stored = append(stored, h.environments[s.fingerprint]...)
	}
	return api.Nearest(stored, j.has)
}

// buildAndTest returns the seconds that a step takes. Its tests are left out if they have passed before.
func (h modelHub) buildAndTest(s step) float64 {
	if h.passed[s.fingerprint] {
		return s.BuildSeconds
	}
	h.passed[s.fingerprint] = true
	return s.BuildSeconds + s.TestSeconds
}
