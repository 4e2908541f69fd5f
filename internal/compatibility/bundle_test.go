package compatibility

import (
	"math"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

func TestModelShowGivesBackTheWholeManifest(t *testing.T) {
	manifest := clitest.Decode[map[string]any](t, readFrozen(t, "bundle/manifest.json"))
	delete(manifest, "format_version")
	shown := printed[map[string]any](t, cisaveLab, "model", "show", frozen(t, "bundle"))
	for key, want := range manifest {
		expect(t, key, shown[key], want)
	}
}

func TestEachModelOfTheBundleScoresAsItDid(t *testing.T) {
	// The released `cisave score` gave these for a row of zeros, and for a row of nines.
	released := map[models.Role][2]float64{
		models.Gate:          {0.04053309266566277, 0.29679826675943516},
		models.HybridCISave:  {0.01796291499, 0.253775587},
		models.Abdalkareem20: {0.6, 0.6},
		models.Jin20:         {0.45016600268752216, 0.549833997312478},
		models.Machalica19:   {0.45016600268752216, 0.549833997312478},
		models.TestRisk:      {0.45016600268752216, 0.549833997312478},
	}
	bundle := testenv.Must(models.Open(frozen(t, "bundle")))(t)
	for role, want := range released {
		model := bundle.Member(role).Model
		for i, value := range []float64{0, 9} {
			got := model.Predict(slices.Repeat([]float64{value}, len(model.Features())))
			if math.Abs(got-want[i]) > 1e-12 {
				t.Errorf("%s scores %v where every feature is %v, want %v", role, got, value, want[i])
			}
		}
	}
}

func TestTheBundleStillDecides(t *testing.T) {
	repo := shopRepository(t)
	bundle := frozen(t, "bundle")
	plan := printed[decided](t, withFrozenStore(t), "decide", "-C", repo.Dir, "--suite", "unit", "--model", bundle)
	expectBase(t, plan)
	if plan.Risk <= 0 || plan.Risk >= 1 {
		t.Errorf("the risk is %v, want a probability from the bundle's gate", plan.Risk)
	}
}
