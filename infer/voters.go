package infer

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
)

// Technique is a way to decide whether a build runs, or which of its tests and in what order.
type Technique string

// HybridCISave weighs the votes of the other six, each of which also works alone.
const (
	HybridCISave       Technique = "hybridcisave"
	Abdalkareem19      Technique = "abdalkareem19"
	Abdalkareem20      Technique = "abdalkareem20"
	Jin20Safe          Technique = "jin20_safe"
	SubsequentFailures Technique = "subsequent_failures"
	Gligoric15         Technique = "gligoric15"
	Machalica19        Technique = "machalica19"
)

// Baselines are the six techniques that vote, in the paper's order, F1 to F6.
var Baselines = [...]Technique{Abdalkareem19, Abdalkareem20, Jin20Safe, SubsequentFailures, Gligoric15, Machalica19}

// BuildTechniques lists those that gate whole builds.
func BuildTechniques() []Technique { return append([]Technique{CISave, HybridCISave}, Baselines[:]...) }

// Votes holds, for each of Baselines, 1 for "run", 0 for "skip" and NaN for "cannot tell".
type Votes [len(Baselines)]float64

// Of returns the vote of one of Baselines.
func (v Votes) Of(technique Technique) float64 { return *v.at(technique) }

func (v *Votes) at(technique Technique) *float64 { return &v[slices.Index(Baselines[:], technique)] }

// VotePatterns is the number of ways in which the six can vote, if all can tell.
const VotePatterns = 1 << len(Baselines)

// Pattern numbers the votes, with the first as the lowest bit. It reports false if any cannot tell.
func (v Votes) Pattern() (pattern int, known bool) {
	for i, vote := range v {
		if math.IsNaN(vote) {
			return 0, false
		}
		pattern |= int(vote) << i
	}
	return pattern, true
}

// VotesOf is the inverse of Pattern.
func VotesOf(pattern int) (votes Votes) {
	for i := range votes {
		votes[i] = float64(pattern >> i & 1)
	}
	return votes
}

// VoteColumns names the values of Votes.
func VoteColumns() (names []string) {
	for _, technique := range Baselines {
		names = append(names, "vote_"+string(technique))
	}
	return names
}

const testRiskColumn = "machalica19_risk"

// Voters computes the six votes. It is safe for concurrent use.
type Voters struct {
	extractor                         *features.Extractor
	abdalkareem20, jin20, machalica19 voter
	saidani21                         models.Rule
	saidani21Columns                  []string
}

type voter struct {
	models.Bound
	threshold float64
}

func (v voter) vote(risk float64) float64 {
	if math.IsNaN(risk) {
		return risk
	}
	return features.Bit(risk >= v.threshold)
}

// NewVoters binds the models of a bundle that vote.
func NewVoters(bundle *models.Bundle) (*Voters, error) {
	v := &Voters{extractor: features.NewExtractor(bundle.Vocabulary), saidani21: bundle.Saidani21.Rule}
	v.saidani21Columns = append(v.extractor.Columns(), features.Saidani21Columns()...)
	var err error
	v.abdalkareem20, err = bind(bundle, models.Abdalkareem20, v.extractor.Columns())
	if err != nil {
		return nil, err
	}
	v.jin20, err = bind(bundle, models.Jin20, v.extractor.Columns())
	if err != nil {
		return nil, err
	}
	v.machalica19, err = bind(bundle, models.Machalica19, features.Machalica19Columns())
	return v, err
}

func bind(bundle *models.Bundle, role models.Role, columns []string) (voter, error) {
	member := bundle.Member(role)
	bound, err := member.Model.Bind(columns)
	if err != nil {
		return voter{}, fmt.Errorf("%s: %w", role, err)
	}
	return voter{bound, member.Threshold}, nil
}

// Columns names the values of a FeatureRow: all that a gate may read.
func (v *Voters) Columns() []string {
	own, _ := features.GateColumns()
	return append(v.stackColumns(), own...)
}

// stackColumns are those that the six techniques give.
func (v *Voters) stackColumns() []string {
	return slices.Concat(v.extractor.Columns(), []string{"abdalkareem20_risk", "jin20_risk", testRiskColumn}, VoteColumns())
}

// Evidence is what follows from a change alone. Many histories can share one,
// but not concurrently.
type Evidence struct {
	*features.Extracted
	voters                       *Voters
	abdalkareem19                float64
	abdalkareem20Risk, jin20Risk float64
	// cleanRisks remembers the risks of tests that have not failed lately. Their
	// rows differ between histories only in how many windows hold no runs.
	cleanRisks [len(features.FailureRates{}) + 1][]float64
	testRow    []float64
}

// Examine extracts a change, which may be nil.
func (v *Voters) Examine(change *features.Change) *Evidence {
	e := &Evidence{Extracted: v.extractor.Extract(change), voters: v, abdalkareem19: math.NaN(), abdalkareem20Risk: math.NaN(), jin20Risk: math.NaN()}
	if change.Known() {
		e.abdalkareem19 = features.Bit(!features.Abdalkareem19(change).Skip())
		e.abdalkareem20Risk = v.abdalkareem20.Predict(e.Row)
		e.jin20Risk = v.jin20.Predict(e.Row)
	}
	return e
}

// Votes returns the six votes.
func (e *Evidence) Votes(request Request, history *History) Votes {
	gligoric15 := math.NaN()
	if e.Change.Known() {
		gligoric15 = features.Bit(features.Gligoric15(e.Change))
	}
	v := e.voters
	subsequent := features.SubsequentFailure(&history.runs, request.Line)
	return Votes{
		e.abdalkareem19,
		v.abdalkareem20.vote(e.abdalkareem20Risk),
		features.Jin20Safe(subsequent, v.jin20.vote(e.jin20Risk)),
		subsequent,
		gligoric15,
		v.machalica19.vote(e.highestTestRisk(request, history, v.machalica19.threshold)),
	}
}

// Saidani21Skips reports whether that technique's rule holds for the change, which must be known.
func (e *Evidence) Saidani21Skips(lineage iter.Seq[features.Ancestor]) bool {
	return e.voters.saidani21.Holds(e.voters.saidani21Columns, slices.Concat(e.Row, features.Saidani21Row(e.Change, lineage)))
}

// FeatureRow returns the values that Voters.Columns names.
func (e *Evidence) FeatureRow(request Request, history *History) []float64 {
	return append(e.stackRow(e.Votes(request, history), e.highestTestRisk(request, history, math.Inf(1))), request.Outlook(history).Row()...)
}

func (e *Evidence) stackRow(votes Votes, testRisk float64) []float64 {
	return slices.Concat(e.Row, []float64{e.abdalkareem20Risk, e.jin20Risk, testRisk}, votes[:])
}

// highestTestRisk stops at the first risk that is enough. It is zero without candidates.
func (e *Evidence) highestTestRisk(request Request, history *History, enough float64) (highest float64) {
	if !e.Change.Known() {
		return math.NaN()
	}
	for candidate := range e.Candidates(&history.runs, request.Time) {
		highest = max(highest, e.testRisk(candidate))
		if highest >= enough {
			break
		}
	}
	return highest
}

func (e *Evidence) testRisk(candidate features.Candidate) float64 {
	score := func() float64 {
		e.testRow = e.TestRow(e.testRow, candidate)
		return e.voters.machalica19.Predict(e.testRow)
	}
	if candidate.FailedLately {
		return score()
	}
	emptyWindows := 0
	for _, rate := range candidate.Rates {
		emptyWindows += int(features.Bit(math.IsNaN(rate)))
	}
	risks := &e.cleanRisks[emptyWindows]
	if *risks == nil {
		*risks = make([]float64, len(e.Change.Reach))
	}
	if (*risks)[candidate.Reach] == 0 {
		(*risks)[candidate.Reach] = score()
	}
	return (*risks)[candidate.Reach]
}
