package synthetictest

import (
	"testing"

	"github.com/cisave/cisave/datasets"
)

// The tests against look-ahead would pass vacuously if Flipped changed nothing, or changed the original too.
func TestFlippedChangesOnlyTheChosenBuildsOfACopy(t *testing.T) {
	projects, _ := Projects(t, 1, 10)
	original := projects[0]
	fingerprint := datasets.Fingerprint(projects)

	const chosen = 3
	flipped := Flipped(original, func(build int) bool { return build == chosen })

	for i, before := range original.Builds {
		after := flipped.Builds[i]
		changes := map[string]bool{
			"outcome":       after.Failed != before.Failed,
			"duration":      after.Seconds != before.Seconds,
			"test duration": after.Tests[0].Seconds != before.Tests[0].Seconds,
			"resolved test": flipped.Commits[after.Commit].Resolved["other"] != nil,
		}
		for what, changed := range changes {
			if changed != (i == chosen) {
				t.Errorf("the %s of build %d has changed: %t", what, i, changed)
			}
		}
	}
	if datasets.Fingerprint(projects) != fingerprint {
		t.Error("the original has changed")
	}
}
