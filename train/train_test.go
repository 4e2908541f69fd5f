package train

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/lab/synthetic/synthetictest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

func embedded(t *testing.T) Pretrained {
	t.Helper()
	return testenv.Must(Embedded())(t)
}

// storedText returns everything that a bundle would store.
func storedText(t *testing.T, bundle *models.Bundle) string {
	t.Helper()
	text := testenv.Must(json.Marshal(bundle))(t)
	for _, role := range models.Roles() {
		text = append(text, bundle.Member(role).Model.Text()...)
	}
	return string(text)
}

func TestEvaluatedLabelsChangeNoModelOfTheirFold(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 4, 60)
	pretrained := embedded(t)
	// Each seed draws other folds, another project and other labels.
	for seed := range uint64(4) {
		fitFolds := func(projects []*datasets.Project) (bundles []*models.Bundle, folds []int) {
			corpus := NewCorpus(projects, pretrained, seed)
			folds = AssignFolds(projects, 2, seed)
			for fold := range 2 {
				bundles = append(bundles, testenv.Must(corpus.Without(fold, folds).Fit(Whole))(t))
			}
			return bundles, folds
		}
		random := rand.New(rand.NewPCG(seed, 0))
		changed := slices.Clone(projects)
		victim := random.IntN(len(projects))
		changed[victim] = synthetictest.Flipped(projects[victim], func(int) bool { return random.IntN(3) == 0 })

		before, folds := fitFolds(projects)
		after, _ := fitFolds(changed)
		for fold := range before {
			same := storedText(t, before[fold]) == storedText(t, after[fold])
			if same != (fold == folds[victim]) {
				t.Errorf("seed %d: fold %d was flipped, and fold %d is same=%t", seed, folds[victim], fold, same)
			}
		}
	}
}

func TestHybridLearnsFromOutOfFoldRisks(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 3, 60)
	risks := func(flipped int) (rows string) {
		changed := slices.Clone(projects)
		if flipped >= 0 {
			changed[flipped] = synthetictest.Flipped(projects[flipped], func(b int) bool { return b%2 == 0 })
		}
		voters := testenv.Must(NewCorpus(changed, embedded(t), 1).fitVoters())(t)
		replay.Walk(projects[0], func(b int, request infer.Request, history *features.History) {
			row := voters.outOfFold(0, b).Examine(request.Change).FeatureRow(request.Build(), history)
			rows += fmt.Sprint(row[:slices.Index(voters.outOfFold(0, b).Columns(), hybrid.VoteColumns()[0])])
		})
		return rows
	}
	if unchanged := risks(-1); unchanged != risks(0) || unchanged == risks(1) {
		t.Error("a project's risks must follow the other projects' labels, and not its own")
	}
}

func TestNothingToLearnMeansRun(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 1, 30)
	unmined := &datasets.Project{Name: "unmined", Builds: projects[0].Builds}
	bundle := testenv.Must(NewCorpus([]*datasets.Project{unmined}, embedded(t), 1).Fit(Whole))(t)
	engine := testenv.Must(infer.NewEngine(bundle))(t)
	settings := []infer.GateSetting{
		{Gate: infer.GateHybridCISave, Threshold: 1},
		{Gate: infer.GateCISave, Threshold: 1},
		infer.AtRecall(0),
	}
	for s, replayed := range replay.Builds(engine, projects[0], settings, replay.Conditions{}) {
		for build, skipped := range replayed.Skipped {
			if skipped && !replayed.Excused[build] {
				t.Fatalf("a bundle that learnt nothing skips builds at %s", settings[s])
			}
		}
	}
}

func TestCalibrationReplaysEachProjectWithTheGateThatLacksIt(t *testing.T) {
	projects, _ := synthetictest.Projects(t, 4, 80)
	folds := newInnerSplit(projects, 1)
	columns, _ := features.GateColumns()
	noRisk := &models.Ensemble{Features: columns, Average: true, Trees: []models.Tree{{Leaves: []float64{0}}}}
	var gates crossFitted
	for fold := range gates.inner {
		gates.inner[fold].Model = models.Certain(columns)
	}
	// Four projects make folds of two, one and one.
	gates.inner[innerFolds-1].Model = testenv.Must(models.New(noRisk))(t)
	gate := models.Member{Training: &models.Training{}}
	testenv.Check(t, gates.calibrator(models.Gate, trainingSet{innerSplit: folds}).calibrate(&gate))
	if len(gate.Calibration) == 0 {
		t.Fatal("there is no calibration")
	}
	// Only one project skips, and it misses every failure that is not audited.
	for _, point := range gate.Calibration {
		if point.Missed != 0 || point.MedianMissed != 0 || point.P90Missed < 0.5 {
			t.Errorf("got %+v", point)
		}
	}
}

// A sample of 1 pass in 50 must still give the true rate of 1 failure in 101.
func TestSampledPassesKeepProbabilitiesTrue(t *testing.T) {
	var samples []Sample
	for i := range 300 {
		samples = append(samples, Sample{Build: i, Row: []float64{0}, Weight: 50})
		if i%3 == 0 {
			samples[i].Failed = true
			samples[i].Weight = 1
		}
	}
	booster := machalica19Learner(1)
	booster.columns = []string{"x"}
	projects := []*datasets.Project{{Builds: make([]datasets.Build, 300)}}
	result := testenv.Must(booster.crossFit(newTrainingSet(projects, [][]Sample{samples}, 1)))(t)
	if got := result.final.Model.Predict([]float64{0}); math.Abs(got-1.0/101) > 1e-6 {
		t.Errorf("got %v", got)
	}
}

func TestAUCWorkedByHand(t *testing.T) {
	// Of the four pairs, two are in order and one is tied.
	scores := []float64{0.9, 0.4, 0.4, 0.6}
	labels := []bool{true, true, false, false}
	plain := AUC(scores, labels, nil)
	weighted := AUC(scores, labels, []float64{3, 1, 1, 1})
	if plain != 2.5/4 || weighted != 6.5/8 {
		t.Errorf("got %v and %v", plain, weighted)
	}
}

func TestFoldsAreEven(t *testing.T) {
	var projects []*datasets.Project
	for i := range 100 {
		projects = append(projects, &datasets.Project{Name: fmt.Sprint(i)})
	}
	folds := AssignFolds(projects, 10, 1)
	sizes := make([]int, 10)
	for _, fold := range folds {
		sizes[fold]++
	}
	if slices.Min(sizes) != 10 || slices.Equal(folds, AssignFolds(projects, 10, 2)) {
		t.Errorf("the folds are %v", folds)
	}
}
