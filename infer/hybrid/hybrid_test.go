package hybrid_test

import (
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/internal/enginetest"
	"github.com/cisave/cisave/models"
)

func TestPatternsAndVotesAreInverses(t *testing.T) {
	for pattern := range hybrid.VotePatterns {
		if got, known := hybrid.VotesOf(pattern).Pattern(); !known || got != pattern {
			t.Errorf("pattern %d comes back as %d", pattern, got)
		}
	}
	if got, _ := (hybrid.Votes{hybrid.Abdalkareem19: 1, hybrid.Machalica19: 1}).Pattern(); got != 0b100001 {
		t.Errorf("the first and the last vote give %b", got)
	}
}

func TestNoVoterCanTellWithoutAChangeOrARun(t *testing.T) {
	votes := enginetest.Default(t).Voters().Examine(nil).Votes(features.Build{}, &features.History{})
	for voter, vote := range votes {
		if !math.IsNaN(vote) {
			t.Errorf("%s votes %v", hybrid.Voter(voter), vote)
		}
	}
}

func TestAFeatureRowHasAValueForEachColumn(t *testing.T) {
	voters := enginetest.Default(t).Voters()
	row := voters.Examine(nil).FeatureRow(features.Build{}, &features.History{})
	if len(row) != len(voters.Columns()) {
		t.Errorf("got %d values for %d columns", len(row), len(voters.Columns()))
	}
}

// Here only a document has changed, but the last build on the branch failed. A vote of 1 means "run".
func ExampleVoters_Examine() {
	bundle, err := models.Open(models.DefaultBundle)
	if err != nil {
		log.Fatal(err)
	}
	voters, err := hybrid.NewVoters(bundle)
	if err != nil {
		log.Fatal(err)
	}
	history := &features.History{}
	history.Observe(features.Run{Line: "main", Failed: true})
	readme := &datasets.FileChange{Path: "README.md", Kind: datasets.Doc, Edit: datasets.Content}
	change := features.Fold(&datasets.Commit{Files: []*datasets.FileChange{readme}})
	build := features.Build{Line: "main", Change: change}

	votes := voters.Examine(build.Change).Votes(build, history)
	for _, voter := range []hybrid.Voter{hybrid.Abdalkareem19, hybrid.SubsequentFailures, hybrid.Gligoric15} {
		fmt.Println(voter, votes[voter])
	}
	// Output:
	// abdalkareem19 0
	// subsequent_failures 1
	// gligoric15 0
}
