package models

import (
	"math"
	"testing"
)

func TestRuleHolds(t *testing.T) {
	columns := []string{"lines", "age"}
	row := []float64{10, math.NaN()}
	atMostTen := Rule{Feature: "lines", Threshold: 10}
	aboveTen := Rule{Feature: "lines", Threshold: 10, Above: true}

	for name, test := range map[string]struct {
		rule Rule
		want bool
	}{
		"at most":            {rule: atMostTen, want: true},
		"above":              {rule: aboveTen},
		"missing, at most":   {rule: Rule{Feature: "age"}},
		"missing, above":     {rule: Rule{Feature: "age", Above: true}},
		"an unknown feature": {rule: Rule{Feature: "size", Threshold: 100}},
		"the zero rule":      {rule: Rule{}},
		"all, one failing":   {rule: Rule{All: []Rule{atMostTen, aboveTen}}},
		"all, nested":        {rule: Rule{All: []Rule{atMostTen, {Any: []Rule{aboveTen, atMostTen}}}}, want: true},
	} {
		if got := test.rule.Holds(columns, row); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
