package tester

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/hub/api"
)

func TestSelectVariables(t *testing.T) {
	variables := []string{"B=first", "AB=other", "A=", "B=last", api.TokenVariable + "=secret"}

	got := selectVariables(variables, []string{"B", "UNSET", "A", "B", api.TokenVariable})
	if want := []string{"A=", "B=last"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	// An empty list would have another digest than nil, and so change the fingerprints of stored results.
	if none := selectVariables(variables, []string{"UNSET"}); none != nil {
		t.Errorf("got %#v, want nil", none)
	}
}
