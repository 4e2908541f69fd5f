package eval

import (
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestPeriodCountsABreakageOnce(t *testing.T) {
	project, skipped := eightBuilds()
	got := newPeriod(project.Builds, costsOfSkipping(project, skipped), 1)
	// Two of six failures is one of three breakages, whose Wilson interval is 0.0615 to 0.7923.
	if got.Breakages != 3 || got.Seen.Percent() != "33.3% (6.1% to 79.2%)" || got.Saved.Percent() != "55.0%" {
		t.Errorf("in %d breakages, it %s", got.Breakages, got)
	}
}

func TestLaterBuildsHaveNoSayInTheRecommendation(t *testing.T) {
	const target = 0.8
	projects, _ := synthetictest.Projects(t, 1, 240)
	engine := testenv.Must(infer.NewEngine(embeddedBundle(t)))(t)
	before := Recommend(engine, projects[0], replay.Conditions{}, target)

	isLater := func(build int) bool { return build >= before.Earlier.Builds }
	after := Recommend(engine, synthetictest.Flipped(projects[0], isLater), replay.Conditions{}, target)
	if *before.Recall != *after.Recall || before.Earlier != after.Earlier {
		t.Errorf("the choice went from %+v to %+v", before, after)
	}
	if before.Later == after.Later {
		t.Errorf("the check stayed at: %s", before.Later)
	}

	saved := before.Later.Saved
	isInside := saved.Interval.Low() < saved.Value && saved.Value < saved.Interval.High()
	if !isInside {
		t.Errorf("the saving of %s is not inside its interval", saved.Percent())
	}
}
