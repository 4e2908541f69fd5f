package train

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train/trees"
)

// Grow is a way to fit trees, such as [trees.BoostSettings.Fit].
type Grow func(*trees.Data) (*models.Ensemble, error)

// learner is one of a bundle's models, before it is fitted.
type learner struct {
	columns []string
	// trends is nil for the papers' models.
	trends []features.Trend
	// Either grow or command does the fitting. settings describes grow, and may be empty.
	grow     Grow
	settings string
	command  Command
	// missedShare is the share of the out-of-fold failures that are to fall below the model's threshold.
	missedShare float64
}

// crossFitted is a model of all the samples, and one without each inner fold.
type crossFitted struct {
	final models.Member
	inner [innerFolds]models.Member
}

// fitAll fits a model on all samples, and notes what it was trained on. It has no threshold.
func (l learner) fitAll(set trainingSet) (models.Member, error) {
	training := &models.Training{
		Settings:    l.settings,
		Fingerprint: datasets.Fingerprint(set.projects),
		Seed:        set.seed,
		LastStart:   datasets.LastStart(set.projects),
	}
	if l.command != "" {
		training.Origin = models.FromCommand
	}
	for i, project := range set.projects {
		training.Projects = append(training.Projects, project.Name)
		training.Rows += len(set.samples[i])
	}
	model, err := l.fitOutside(set, noFold)
	return models.Member{Model: model, Training: training}, err
}

// crossFit is like fitAll, but also sets the threshold and the AUC.
// Both come from predictions for samples that the predicting model never saw.
func (l learner) crossFit(set trainingSet) (crossFitted, error) {
	final, err := l.fitAll(set)
	if err != nil {
		return crossFitted{}, err
	}
	fitted := crossFitted{final: final}
	for fold := range fitted.inner {
		fitted.inner[fold].Model, err = l.fitOutside(set, fold)
		if err != nil {
			return crossFitted{}, err
		}
	}

	risks, err := fitted.outOfFoldRisks(set, l.columns)
	if err != nil {
		return crossFitted{}, err
	}
	samples := slices.Concat(set.samples...)
	if auc := aucOf(risks, samples); !math.IsNaN(auc) {
		fitted.final.Training.AUC = &auc
	}
	fitted.final.Threshold = thresholdMissing(l.missedShare, risks, samples)
	for fold := range fitted.inner {
		fitted.inner[fold].Threshold = fitted.final.Threshold
	}
	return fitted, nil
}

// outOfFoldRisks returns a risk for each sample, project after project.
func (f *crossFitted) outOfFoldRisks(set trainingSet, columns []string) (_ []float64, err error) {
	var inner [innerFolds]models.Bound
	for fold := range inner {
		inner[fold], err = f.inner[fold].Bind(columns)
		if err != nil {
			return nil, err
		}
	}
	risks := make([][]float64, len(set.samples))
	parallel.Each(len(risks), func(project int) {
		for _, sample := range set.samples[project] {
			risks[project] = append(risks[project], inner[set.foldOf(project, sample.Build)].Predict(sample.Row))
		}
	})
	return slices.Concat(risks...), nil
}

// thresholdMissing returns the risk below which a share of the failures fall.
// Without failures it is zero, at which everything runs.
func thresholdMissing(share float64, risks []float64, samples []Sample) float64 {
	var failureRisks []float64
	for i, sample := range samples {
		// A risk of 1 comes from an inner model with nothing to learn from, which says nothing about the final one.
		if sample.Failed && risks[i] < 1 {
			failureRisks = append(failureRisks, risks[i])
		}
	}
	if len(failureRisks) == 0 {
		return 0
	}
	slices.Sort(failureRisks)
	return stat.Quantile(share, stat.Empirical, failureRisks, nil)
}

// fitOutside fits a model on the samples outside one inner fold, which may be noFold.
func (l learner) fitOutside(set trainingSet, fold int) (*models.Model, error) {
	if l.command == "" {
		return l.fit(set.outside(fold))
	}
	table := set.table(l.columns, l.trends)
	table.Rows = slices.DeleteFunc(table.Rows, func(row store.FeatureRow) bool { return row.Fold == fold })
	isFailure := func(row store.FeatureRow) bool { return row.Failed }
	isPass := func(row store.FeatureRow) bool { return !row.Failed }
	if !slices.ContainsFunc(table.Rows, isFailure) || !slices.ContainsFunc(table.Rows, isPass) {
		return models.Certain(l.columns), nil
	}
	return l.command.fit(table)
}

// fit returns a model of certain failure if the samples lack either passes or failures.
//
// Sampled passes stand for many rows each, and at those weights they would drown the rare failures.
// So they are fitted at a mean weight of one, and the model's odds are put right afterwards.
func (l learner) fit(samples iter.Seq[Sample]) (*models.Model, error) {
	rows := 0
	var passes, passWeight float64
	for sample := range samples {
		rows++
		if !sample.Failed {
			passes++
			passWeight += sample.Weight
		}
	}
	passScale := passes / passWeight

	data := trees.NewData(l.columns)
	data.Grow(rows)
	for sample := range samples {
		if !sample.Failed {
			sample.Weight *= passScale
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
	// Only boosted models have a margin, and only they are given sampled passes.
	if passWeight != passes {
		ensemble.AddToMargin(math.Log(passScale))
	}
	return models.New(ensemble)
}

// monotone turns the trends of features into a learner's constraints.
func monotone(trends []features.Trend) []int {
	constraints := make([]int, len(trends))
	for i, trend := range trends {
		constraints[i] = int(trend)
	}
	return constraints
}
