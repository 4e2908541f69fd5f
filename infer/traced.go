package infer

// This file orders and cuts the tests that evidence selects, by what a trace shows of each.

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/models"
)

// scoredTrace is a traced change, with the model's weight for each case.
type scoredTrace struct {
	*features.TracedChange
	// weights are in proportion to the chance that each is the one to fail.
	weights []float64
}

// scoredTrace returns nil unless a trace shows how the tests are tied to the change.
func (s *Situation) scoredTrace() *scoredTrace {
	if s.trace != nil || s.Impact == nil || s.Impact.Traced == nil || s.Impact.KeepsAllTests {
		return s.trace
	}
	s.trace = &scoredTrace{TracedChange: s.Impact.Traced()}
	for _, row := range s.trace.Rows() {
		s.trace.weights = append(s.trace.weights, math.Exp(models.LogOdds(s.engine.traceRisk.Predict(row))))
	}
	return s.trace
}

// items returns one for each of some cases, which share the risk of each edit among them.
// There is one more edit than the change has, for when it has none.
func (t *scoredTrace) items(cases []int) (items []coverItem, edits int) {
	totals := make([]float64, len(t.Edits)+1)
	for _, place := range cases {
		for _, edit := range t.Cases[place].Edits {
			totals[edit] += t.weights[place]
		}
	}
	var reached []int
	for edit, total := range totals {
		if total > 0 {
			reached = append(reached, edit)
		}
	}
	if reached == nil {
		reached = []int{len(t.Edits)}
	}
	editsOf := func(place int) []int {
		if own := t.Cases[place].Edits; len(own) > 0 {
			return own
		}
		return reached
	}

	clear(totals)
	for _, place := range cases {
		for _, edit := range editsOf(place) {
			totals[edit] += t.weights[place]
		}
	}
	for _, place := range cases {
		item := coverItem{cost: t.Cases[place].Cost()}
		for _, edit := range editsOf(place) {
			item.shares = append(item.shares, editShare{edit: edit, share: t.weights[place] / totals[edit]})
		}
		items = append(items, item)
	}
	return items, len(totals)
}

// orderByTrace puts first the tests that are failing, changed or new, of which a trace knows too little. Then come
// the units that the change reaches, and last the others. Within each of those, the order stays as it was.
func (s *suite) orderByTrace() {
	trace := s.scoredTrace()
	if trace == nil {
		return
	}
	units, items, edits := s.tracedUnits(trace)
	if s.setting.Strategy == StrategyCISaveRisk {
		for i := range items {
			items[i].cost = 1
		}
	}
	rankOfUnit := map[string]int{}
	for rank, item := range cover(items, edits, 0) {
		rankOfUnit[units[item]] = rank + 1
	}

	rank := func(test *candidate) int {
		switch {
		case test.unaffected:
			return math.MaxInt
		case test.Failing || test.open || test.changed:
			return 0
		default:
			return rankOfUnit[s.unitOf(test)]
		}
	}
	slices.SortStableFunc(s.tests, func(a, b *candidate) int { return cmp.Compare(rank(a), rank(b)) })
}

// tracedUnits joins the cases of each thing that a runner can put in order.
func (s *suite) tracedUnits(trace *scoredTrace) (names []string, units []coverItem, edits int) {
	all := make([]int, len(trace.Cases))
	for i := range all {
		all[i] = i
	}
	cases, edits := trace.items(all)

	placeOf := map[string]int{}
	var shares []map[int]float64
	for i, item := range cases {
		name := s.unitOfFile(trace.Cases[i].Test.File)
		if _, isKnown := placeOf[name]; !isKnown {
			placeOf[name] = len(names)
			names = append(names, name)
			units = append(units, coverItem{})
			shares = append(shares, map[int]float64{})
		}
		units[placeOf[name]].cost += item.cost
		for _, part := range item.shares {
			shares[placeOf[name]][part.edit] += part.share
		}
	}
	for i := range units {
		for _, edit := range slices.Sorted(maps.Keys(shares[i])) {
			units[i].shares = append(units[i].shares, editShare{edit: edit, share: shares[i][edit]})
		}
	}
	return names, units, edits
}

// cutByTrace leaves out the cases that are not worth their time at a recall.
//
// The cases that run anyway count for nothing, so each edit is also tested by some of the others.
func (s *suite) cutByTrace(trace *scoredTrace, recall float64) {
	byFile := map[string]*candidate{}
	for _, test := range s.tests {
		byFile[test.id.File] = test
	}
	var optional, kept []int
	for place, c := range trace.Cases {
		test := byFile[c.Test.File]
		if c.Required || test == nil || test.guarded || test.Failing || test.open {
			kept = append(kept, place)
		} else {
			optional = append(optional, place)
		}
	}
	items, edits := trace.items(optional)
	for _, item := range cover(items, edits, s.engine.traceCalibration.Loosest(recall)) {
		kept = append(kept, optional[item])
	}

	runs := trace.withNeeded(kept)
	for place, c := range trace.Cases {
		test := byFile[c.Test.File]
		switch {
		case runs[place]:
		case c.Test.Case == "":
			test.leaveOut(tooLittleRisk)
		default:
			// The file is still loaded, so that any new test in it runs.
			test.partly = true
			test.cutCases = append(test.cutCases, c.Test.Case)
		}
	}
}

// withNeeded says, by case, whether it is one of some cases or is needed by one. A test that lacked what another
// leaves behind could fail on a change that is fine.
func (t *scoredTrace) withNeeded(cases []int) []bool {
	runs := make([]bool, len(t.Cases))
	for len(cases) > 0 {
		place := cases[len(cases)-1]
		cases = cases[:len(cases)-1]
		if !runs[place] {
			runs[place] = true
			cases = append(cases, t.Cases[place].Needs...)
		}
	}
	return runs
}
