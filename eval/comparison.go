package eval

// This file compares two models on the same builds, and says whether the second is to replace the first.

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/replay"
)

// ComparisonVersion is the version of the format of comparison.json.
const ComparisonVersion = 1

// Comparison is the content of comparison.json.
type Comparison struct {
	Version int `json:"format_version"`
	// A is the model in use, and B the one that may replace it.
	A      string  `json:"a"`
	B      string  `json:"b"`
	Target float64 `json:"target"`
	// Better means that B is clearly better in some part, and worse in none.
	Better bool             `json:"b_is_better"`
	Parts  []PartComparison `json:"parts"`
}

// PartComparison compares the gates, or the models of tests.
type PartComparison struct {
	Subject string `json:"subject"`
	Setting string `json:"setting"`
	// Pairs says what the intervals take for independent.
	Pairs string `json:"pairs"`
	// Measures starts with the saving and the failures seen.
	Measures []Difference `json:"measures"`
	Verdict  Verdict      `json:"verdict"`
	Reason   string       `json:"reason"`
}

// Verdict says how B does in one part.
type Verdict string

// The verdicts.
const (
	Better  Verdict = "better"
	Unclear Verdict = "not clearly better"
	Worse   Verdict = "not fit to replace A"
)

// Difference compares one measure. A and B are means over the projects.
type Difference struct {
	Name    string   `json:"name"`
	IsShare bool     `json:"is_share"`
	A       Number   `json:"a"`
	B       Number   `json:"b"`
	BMinusA Estimate `json:"b_minus_a"`
}

func (d Difference) isClearlyUp() bool   { return d.BMinusA.Interval.Low() > 0 }
func (d Difference) isClearlyDown() bool { return d.BMinusA.Interval.High() < 0 }

type measure struct {
	name    string
	isShare bool
	of      func([]Trial) Number
}

const areaMeasure = "APFDc"

var measures = []measure{
	{"time saved", true, savedShare},
	{"failures seen", true, func(trials []Trial) Number {
		var seen Ratio
		for _, trial := range trials {
			seen.Add(features.Bit(trial.Failed), trial.Seen)
		}
		return seen.Share()
	}},
	{"AUC", false, func(trials []Trial) Number { return scoreTrials(trials).AUC }},
	{"log loss", false, func(trials []Trial) Number { return scoreTrials(trials).LogLoss }},
	{"calibration error", false, func(trials []Trial) Number { return scoreTrials(trials).CalibrationError }},
	{areaMeasure, false, func(trials []Trial) Number {
		return Mean(Values(trials, func(trial Trial) float64 { return trial.Area }))
	}},
}

func savedShare(trials []Trial) Number {
	var saved Ratio
	for _, trial := range trials {
		saved.Part += trial.Saved
		saved.Whole += trial.Seconds
	}
	return saved.Share()
}

func scoreTrials(trials []Trial) RiskScore {
	var forecasts []replay.Forecast
	for _, trial := range trials {
		if !math.IsNaN(trial.Risk) {
			forecasts = append(forecasts, replay.Forecast{Risk: trial.Risk, Failed: trial.Failed})
		}
	}
	return scoreRisks(forecasts)
}

// Compare takes the trials of two models in one experiment, and the share of failures that is to be seen.
// The caller sets the models' names.
func Compare(a, b []Trials, target float64) *Comparison {
	c := &Comparison{Version: ComparisonVersion, Target: target}
	var verdicts []Verdict
	for i := range a {
		part := comparePart(a[i], b[i], target)
		c.Parts = append(c.Parts, part)
		verdicts = append(verdicts, part.Verdict)
	}
	c.Better = slices.Contains(verdicts, Better) && !slices.Contains(verdicts, Worse)
	return c
}

// stretches is the number of parts into which the histories of a few projects are divided.
const stretches = 10

func comparePart(a, b Trials, target float64) PartComparison {
	projects := 0
	for _, trials := range a.ByProject {
		projects += min(len(trials), 1)
	}
	part := PartComparison{Subject: a.Subject, Setting: a.Setting, Pairs: fmt.Sprintf("%d projects", projects)}
	difference := differenceOverProjects
	if projects < compare.MinProjects {
		part.Pairs = fmt.Sprintf("%d stretches of history", stretches)
		difference = differenceOverStretches
	}
	for i, m := range measures {
		d := Difference{Name: m.name, IsShare: m.isShare, A: Mean(Values(a.ByProject, m.of))}
		d.B = Mean(Values(b.ByProject, m.of))
		d.BMinusA = difference(a.ByProject, b.ByProject, m)
		if i < 2 || d.A.Defined() {
			part.Measures = append(part.Measures, d)
		}
	}
	part.Verdict, part.Reason = judge(part.Measures, Number(target))
	if b.Flatters && part.Verdict == Better {
		part.Verdict = Worse
		part.Reason = "B was trained on these builds; compare on other projects, or on later builds with --since"
	}
	if a.Flatters && part.Verdict != Better {
		part.Reason += "; but A was trained on these builds, which flatters it"
	}
	return part
}

// judge puts safety first. A model that keeps the target may spend any margin that the other left unused.
func judge(measures []Difference, target Number) (Verdict, string) {
	saved, seen := measures[0], measures[1]
	var area Difference
	if last := measures[len(measures)-1]; last.Name == areaMeasure {
		area = last
	}
	switch {
	case !seen.B.Defined():
		return Unclear, "there is no failure by which to judge"
	case seen.B < min(target, seen.A):
		return Worse, fmt.Sprintf("B sees %s of the failures, fewer than A and than the target", seen.B.Percent())
	case seen.A < target && seen.isClearlyUp():
		return Better, "A misses the target, and B sees clearly more failures"
	case saved.isClearlyDown():
		return Worse, "B saves clearly less"
	case area.isClearlyDown():
		return Worse, "B finds failures clearly later"
	case saved.isClearlyUp():
		return Better, "B saves clearly more, and is safe enough"
	case saved.B >= saved.A && seen.isClearlyUp():
		return Better, "B sees clearly more failures, and saves no less"
	case saved.B >= saved.A && area.isClearlyUp():
		return Better, "B finds failures clearly sooner, and saves no less"
	default:
		return Unclear, "the differences may be chance"
	}
}

// differences returns each project's, apart from those that are undefined.
func differences(a, b [][]Trial, of func([]Trial) Number) []float64 {
	values := make([]float64, len(a))
	for p := range a {
		values[p] = float64(of(b[p]) - of(a[p]))
	}
	return sortedDefined(values)
}

// differenceOverProjects has the interval of a paired t-test.
func differenceOverProjects(a, b [][]Trial, m measure) Estimate {
	values := differences(a, b, m.of)
	return studentEstimate(Mean(values), stat.StdDev(values, nil)/math.Sqrt(float64(len(values))), len(values))
}

// differenceOverStretches has the interval of a jackknife that leaves out a stretch of each history at a time.
// Single builds would not do, since failures and skips come in spells.
func differenceOverStretches(a, b [][]Trial, m measure) Estimate {
	var without []float64
	for stretch := range stretches {
		measureRest := func(trials []Trial) Number {
			from, to := stretch*len(trials)/stretches, (stretch+1)*len(trials)/stretches
			return m.of(slices.Concat(trials[:from], trials[to:]))
		}
		without = append(without, float64(Mean(differences(a, b, measureRest))))
	}
	standardError := stat.StdDev(without, nil) * (stretches - 1) / math.Sqrt(stretches)
	return studentEstimate(Mean(differences(a, b, m.of)), standardError, stretches)
}

func studentEstimate(value Number, standardError float64, pairs int) Estimate {
	if pairs < 2 || math.IsNaN(standardError) {
		return Estimate{Value: value, Interval: NoInterval()}
	}
	const upperQuantile = 0.975
	margin := standardError * distuv.StudentsT{Sigma: 1, Nu: float64(pairs - 1)}.Quantile(upperQuantile)
	return Estimate{Value: value, Interval: NewInterval(float64(value)-margin, float64(value)+margin)}
}
