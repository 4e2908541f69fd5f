package hybrid

import (
	"fmt"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
)

// Voters holds the models behind the six votes. It is safe for concurrent use.
type Voters struct {
	extractor                         *features.Extractor
	abdalkareem20, jin20, machalica19 votingModel
	// Saidani21 has no vote, but its rule reads the same features.
	saidani21        models.Rule
	saidani21Columns []string
}

// votingModel votes to run a build whose risk is at or above its threshold.
type votingModel struct {
	models.Bound
	threshold float64
}

func (m votingModel) vote(risk float64) float64 {
	if math.IsNaN(risk) {
		return risk
	}
	return features.Bit(risk >= m.threshold)
}

// NewVoters binds a bundle's voting models to their features, by name.
func NewVoters(bundle *models.Bundle) (*Voters, error) {
	extractor := features.NewExtractor(bundle.Vocabulary)
	abdalkareem20, err := bind(bundle, models.Abdalkareem20, extractor.Columns())
	if err != nil {
		return nil, err
	}
	jin20, err := bind(bundle, models.Jin20, extractor.Columns())
	if err != nil {
		return nil, err
	}
	machalica19, err := bind(bundle, models.Machalica19, features.Machalica19Columns())
	if err != nil {
		return nil, err
	}
	return &Voters{
		extractor:        extractor,
		abdalkareem20:    abdalkareem20,
		jin20:            jin20,
		machalica19:      machalica19,
		saidani21:        bundle.Saidani21.Rule,
		saidani21Columns: append(extractor.Columns(), features.Saidani21Columns()...),
	}, nil
}

func bind(bundle *models.Bundle, role models.Role, columns []string) (votingModel, error) {
	member := bundle.Member(role)
	bound, err := member.Model.Bind(columns)
	if err != nil {
		return votingModel{}, fmt.Errorf("%s: %w", role, err)
	}
	return votingModel{Bound: bound, threshold: member.Threshold}, nil
}

// Columns names the values of [Examination.FeatureRow]. They are all that an imported model may read.
func (v *Voters) Columns() []string {
	gateColumns, _ := features.GateColumns()
	return append(v.stackColumns(), gateColumns...)
}

const testRiskColumn = "machalica19_risk"

// stackColumns names the features, the risks and the votes of the six techniques.
func (v *Voters) stackColumns() []string {
	risks := []string{"abdalkareem20_risk", "jin20_risk", testRiskColumn}
	return slices.Concat(v.extractor.Columns(), risks, VoteColumns())
}

// Combiner is the model that turns the votes into one risk. It is safe for concurrent use.
type Combiner struct {
	model models.Bound
	// The highest risk of any test is slow to find, and only an imported model reads it.
	readsTestRisk bool
}

// NewCombiner binds that model of a bundle to what the voters give.
func NewCombiner(bundle *models.Bundle, voters *Voters) (Combiner, error) {
	columns := voters.stackColumns()
	bound, err := bind(bundle, models.HybridCISave, columns)
	if err != nil {
		return Combiner{}, err
	}
	return Combiner{model: bound.Bound, readsTestRisk: bound.Uses(slices.Index(columns, testRiskColumn))}, nil
}

// Risk estimates the chance that a build fails, given its votes. The change must be known.
func (c Combiner) Risk(examined *Examination, votes Votes, build features.Build, history *features.History) float64 {
	testRisk := math.NaN()
	if c.readsTestRisk {
		testRisk = examined.highestTestRisk(build, history, math.Inf(1))
	}
	return c.model.Predict(examined.stackRow(votes, testRisk))
}

// ModelsBehind returns the roles of the voters' models that a model reads through some of the [Voters.Columns].
func ModelsBehind(columns []string) []models.Role {
	var roles []models.Role
	votes := VoteColumns()
	for _, source := range []struct {
		role models.Role
		vote Voter
	}{{models.Abdalkareem20, Abdalkareem20}, {models.Jin20, Jin20Safe}, {models.Machalica19, Machalica19}} {
		if slices.Contains(columns, string(source.role)+"_risk") || slices.Contains(columns, votes[source.vote]) {
			roles = append(roles, source.role)
		}
	}
	return roles
}
