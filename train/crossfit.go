package train

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// Sample is one training row.
type Sample struct {
	Build  int // its index in the project
	Row    []float64
	Failed bool
	// Weight is the number of rows that a sampled one stands for.
	Weight float64
}

// learner is one model of the stack, before it is fitted.
type learner struct {
	columns []string
	grow    func(data *trees.Data) (*models.Ensemble, error)
	// missed is the share of out-of-fold failures that fall below the threshold.
	missed float64
}

// fitted is a model of all the samples, and one without each inner fold.
type fitted struct {
	final models.Member
	inner [innerFolds]models.Member
}

const noFold = -1

// fitAll fits the learner on all samples, which are grouped by project.
func (l learner) fitAll(samples [][]Sample, folds split, seed uint64) (models.Member, error) {
	training := &models.Training{Fingerprint: datasets.Fingerprint(folds.projects), Seed: seed}
	for p, project := range folds.projects {
		training.Projects = append(training.Projects, project.Name)
		training.Rows += len(samples[p])
	}
	model, err := l.fitWithout(noFold, samples, folds)
	return models.Member{Model: model, Training: training}, err
}

// crossFit is fitAll, and also sets the threshold and the AUC from predictions
// for samples that the predicting model never saw.
func (l learner) crossFit(samples [][]Sample, folds split, seed uint64) (fitted, error) {
	var result fitted
	var err error
	result.final, err = l.fitAll(samples, folds, seed)
	if err != nil {
		return result, err
	}
	for fold := range result.inner {
		result.inner[fold].Model, err = l.fitWithout(fold, samples, folds)
		if err != nil {
			return result, err
		}
	}

	risks := make([][]float64, len(samples))
	parallel.Each(len(samples), func(p int) {
		for _, sample := range samples[p] {
			risks[p] = append(risks[p], result.inner[folds.fold(p, sample.Build)].Model.Predict(sample.Row))
		}
	})
	allRisks := slices.Concat(risks...)
	allSamples := slices.Concat(samples...)
	labels := make([]bool, len(allSamples))
	weights := make([]float64, len(allSamples))
	var failureRisks []float64
	for i, sample := range allSamples {
		labels[i] = sample.Failed
		weights[i] = sample.Weight
		// An inner model with nothing to learn from says nothing about the final one.
		if sample.Failed && allRisks[i] < 1 {
			failureRisks = append(failureRisks, allRisks[i])
		}
	}
	if auc := AUC(allRisks, labels, weights); !math.IsNaN(auc) {
		result.final.Training.AUC = &auc
	}
	if len(failureRisks) > 0 { // Otherwise the threshold stays zero, and everything runs.
		slices.Sort(failureRisks)
		result.final.Threshold = stat.Quantile(l.missed, stat.Empirical, failureRisks, nil)
	}
	for fold := range result.inner {
		result.inner[fold].Threshold = result.final.Threshold
	}
	return result, nil
}

func (l learner) fitWithout(fold int, samples [][]Sample, folds split) (*models.Model, error) {
	return l.fit(func(yield func(Sample) bool) {
		for p := range samples {
			for _, sample := range samples[p] {
				if folds.fold(p, sample.Build) != fold && !yield(sample) {
					return
				}
			}
		}
	})
}

// fit returns a model of certain failure if the samples lack one of the classes.
func (l learner) fit(samples iter.Seq[Sample]) (*models.Model, error) {
	// Sampled passes are fitted at a mean weight of one, which keeps rare
	// failures from drowning, and the odds are put right afterwards.
	var passes, passWeight float64
	rows := 0
	for sample := range samples {
		rows++
		if !sample.Failed {
			passes++
			passWeight += sample.Weight
		}
	}
	data := trees.NewData(l.columns)
	data.Grow(rows)
	for sample := range samples {
		if !sample.Failed {
			sample.Weight *= passes / passWeight
		}
		data.Add(sample.Row, sample.Failed, sample.Weight)
	}
	if !data.HasBothClasses() {
		return models.Certain(l.columns), nil
	}
	ensemble, err := l.grow(data)
	if err != nil {
		return nil, err
	}
	if passWeight != passes { // The models that sample or weigh passes all boost.
		ensemble.AddToMargin(math.Log(passes / passWeight))
	}
	return models.New(ensemble)
}

// AUC returns the area under the ROC curve, or NaN without both classes. Ties
// count half. weights may be nil. The arguments are not changed.
func AUC(scores []float64, labels []bool, weights []float64) float64 {
	if !slices.Contains(labels, true) || !slices.Contains(labels, false) {
		return math.NaN()
	}
	scores = slices.Clone(scores)
	labels = slices.Clone(labels)
	weights = slices.Clone(weights)
	stat.SortWeightedLabeled(scores, labels, weights)
	truePositives, falsePositives, _ := stat.ROC(nil, scores, labels, weights)
	return integrate.Trapezoidal(falsePositives, truePositives)
}
