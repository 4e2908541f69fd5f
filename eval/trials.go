package eval

import (
	"math"
	"slices"
)

// Trial is what a setting did to one build.
type Trial struct {
	// Saved is the part of Seconds that it saved.
	Seconds, Saved float64
	// Failed means that the build has a failure of the kind that a recall is about. Seen means that it was seen.
	Failed, Seen bool
	// Risk is NaN unless a gate has decided the build.
	Risk float64
	// Area is the APFDc of its order of tests, or NaN.
	Area float64
}

// Trials holds what one setting did to each project, build by build.
type Trials struct {
	// Subject says what is decided: builds, tests or faults.
	Subject, Setting string
	ByProject        [][]Trial
	// Flatters means that a model was trained on these builds.
	Flatters bool
}

// FeaturedTrials returns those of the setting and of the policy that a report opens with, as far as there are such.
func (r *Result) FeaturedTrials(target float64) []Trials {
	flatters := func(technique string) bool {
		return slices.ContainsFunc(r.ProjectResults, func(result ProjectResult) bool {
			return slices.Contains(result.Flattered, technique)
		})
	}
	var all []Trials
	if len(r.Settings) > 0 {
		setting := Featured(r.Settings, target)
		trials := Trials{Subject: "builds", Setting: setting.String(), Flatters: flatters(string(setting.Gate))}
		for p := range r.Projects {
			trials.ByProject = append(trials.ByProject, r.buildTrials(p, slices.Index(r.Settings, setting)))
		}
		all = append(all, trials)
	}
	if tested := r.testedProjects(); len(tested) > 0 {
		place := FeaturedTestPolicy(r.TestPolicies, target)
		policy := r.TestPolicies[place]
		trials := Trials{Subject: "tests", Setting: policy.Name(), Flatters: flatters(policy.technique())}
		for _, project := range tested {
			trials.ByProject = append(trials.ByProject, project.result.Policies[place].Tally.Trials)
		}
		all = append(all, trials)
	}
	return all
}

// buildTrials takes the indices of a project and of a setting.
func (r *Result) buildTrials(p, setting int) []Trial {
	project := r.Projects[p]
	replayed := r.ProjectResults[p].Builds[setting]
	var trials []Trial
	for b, cost := range r.CostsOf(p, setting) {
		if cost.Uncounted {
			continue
		}
		trial := Trial{
			Seconds: cost.Seconds,
			Saved:   cost.Saved(),
			Seen:    !cost.Skipped,
			Risk:    math.NaN(),
			Area:    math.NaN(),
		}
		trial.Failed = project.Builds[b].Failed && !cost.Excused
		if replayed.Risks != nil && !cost.Excused {
			trial.Risk = float64(replayed.Risks[b])
		}
		trials = append(trials, trial)
	}
	return trials
}
