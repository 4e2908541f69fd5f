package checkout_test

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/checkout"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

func TestCheckoutGivesFeaturesAndADecision(t *testing.T) {
	shop := jobtest.NewShop(t)
	shop.Commit("Update readme", jobtest.Docs)
	options := checkout.Options{Dir: shop.Dir, Base: "main", History: t.TempDir(), Recall: 0.6, Environment: []string{}}

	decision := testenv.Must(checkout.Decide(t.Context(), options))(t)
	hasNoSource := func(feature models.Contribution) bool {
		return feature.Name == "unproven_source_lines" && *feature.Value == 0
	}
	if decision.Action != infer.Skip || !slices.ContainsFunc(decision.Explanation.Features, hasNoSource) {
		t.Errorf("a document gives %+v", decision)
	}

	shop.Commit("Change the rate [ci full]", jobtest.Code)
	if decision := testenv.Must(checkout.Decide(t.Context(), options))(t); decision.Action != infer.Run {
		t.Errorf("a request for a full run gives %+v", decision)
	}

	options.Recall = 2
	if _, err := checkout.Decide(t.Context(), options); err == nil {
		t.Error("a recall of 2 is accepted")
	}
}
