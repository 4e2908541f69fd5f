package insight

// This file says what a decision costs, by the times of the traced run.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
)

const (
	// leastOwnSeconds is for a decision with a trace and a change to read. The timed one may have had neither.
	leastOwnSeconds = 0.2
	// parsingSeconds is for starting a parser and comparing the changed files of code.
	parsingSeconds = 0.1
)

// prices holds seconds of the traced run.
type prices struct {
	// own is cisave's time to decide. Recording a run of the command is taken to last as long again.
	own float64
	// startUp is the runner's, before it collects any file.
	startUp, collection, cases float64
	caseCount                  int
	// overhead says how many times longer collections and cases take with the runner's work around them.
	overhead float64
	// tracing and narrowTracing say how many times longer tests take in a full and in a narrowed run than alone.
	tracing, narrowTracing float64
}

func newPrices(pass *Pass, installation trace.Installation) prices {
	p := prices{own: max(pass.decidingSeconds, leastOwnSeconds), overhead: 1, tracing: 1, narrowTracing: 1}
	for i := range pass.Trace.Nodes {
		node := &pass.Trace.Nodes[i]
		switch node.Kind {
		case trace.Session:
			p.startUp = float64(node.Seconds)
		case trace.Collection:
			p.collection += float64(node.Seconds)
		case trace.Case:
			p.cases += float64(node.Seconds)
			p.caseCount++
		}
	}
	const shortestSeconds = 0.001
	elapsed := max(pass.seconds, shortestSeconds)
	if work := p.collection + p.cases; work > 0 {
		// Tests that run side by side add up to more than the run took.
		p.overhead = max((elapsed-p.startUp)/work, 1)
	} else {
		p.startUp = elapsed
	}

	if pass.IsTraced() {
		p.tracing = history.TracingFactor
	}
	if !installation.TracesSlowly {
		p.narrowTracing = p.tracing
	}
	return p
}

func (p prices) whole() float64 { return p.startUp + (p.collection+p.cases)*p.overhead }

// shareOf returns a bill's cost as a share of the plain command's.
func (p prices) shareOf(b bill) float64 {
	factor := p.tracing
	if b.action == infer.Partial {
		factor = p.narrowTracing
	}
	return (b.own*p.tracing + b.seconds*factor) / p.whole()
}

// bill is what one commit costs.
type bill struct {
	action infer.Action
	// own is cisave's time, and seconds is the command's.
	own, seconds    float64
	tests, newTests int
	collectsAll     bool
	// charges holds the seconds that are owed to each last step of a chain, in the order in which they were met.
	charges []charge
	// ran holds the known cases of a narrowed run.
	ran []trace.Key
}

type charge struct {
	why     *reach.Step
	seconds float64
}

func (b *bill) add(why *reach.Step, seconds float64) {
	b.seconds += seconds
	if why == nil {
		return
	}
	if last := len(b.charges) - 1; last >= 0 && b.charges[last].why == why {
		b.charges[last].seconds += seconds
		return
	}
	b.charges = append(b.charges, charge{why, seconds})
}

func (p prices) bill(plan infer.Plan, verdict evidence.Verdict, difference evidence.Difference) bill {
	b := bill{action: plan.Action, own: p.own}
	if len(difference.Sources) > 0 {
		b.own += parsingSeconds
	}
	if plan.Action == infer.Skip {
		return b
	}
	b.own += p.own

	// A plan is to run in full if no case can be left out, and the chains to the cases then still explain it.
	hasOtherCause := plan.Doubt || len(plan.Guards) > 0 || verdict.Files == nil
	if plan.Action == infer.Run && hasOtherCause {
		b.tests = p.caseCount
		b.add(whyFull(plan, verdict), p.whole())
		return b
	}
	b.collectsAll = verdict.CollectAll
	b.add(nil, p.startUp)
	p.addFiles(&b, verdict, newTestsIn(difference.Sources))
	return b
}

// whyFull returns nil for an audit, which nothing in the project causes.
func whyFull(plan infer.Plan, verdict evidence.Verdict) *reach.Step {
	switch {
	case verdict.Everything != nil:
		return verdict.Everything
	case plan.Would != "" || len(plan.Reasons) == 0:
		return nil
	default:
		return &reach.Step{Text: plan.Reasons[0]}
	}
}

// addFiles charges for the files that are collected and the cases that run.
// A new test costs what it does today or, if it is gone since, what the mean test does.
func (p prices) addFiles(b *bill, verdict evidence.Verdict, newTests map[string]map[string]*reach.Step) {
	for _, file := range verdict.Files {
		if file.Collect != nil || verdict.CollectAll {
			b.add(file.Collect, file.Seconds*p.overhead)
		}
		added := newTests[file.Path]
		found := map[*reach.Step]bool{}
		for _, test := range file.Cases {
			isNew := added[functionOf(test.Name)]
			if isNew != nil {
				b.newTests++
				found[isNew] = true
			}
			if why := cmp.Or(isNew, test.Runs); why != nil {
				b.tests++
				b.add(why, test.Seconds*p.overhead)
				b.ran = append(b.ran, trace.Key{Path: file.Path, Name: test.Name})
			}
		}
		gone := len(added) - len(found)
		b.tests += gone
		b.newTests += gone
		b.add(nil, float64(gone)*p.cases*p.overhead/float64(max(p.caseCount, 1)))
	}
}

// functionOf turns a case's name, such as "TestBox::test_size[2/5]", into its definition's.
func functionOf(name string) string {
	return strings.ReplaceAll(withoutParameters(name), "::", ".")
}

func withoutParameters(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return name
}

// newTestsIn returns the tests that a commit has added, by file and name.
func newTestsIn(changes []reach.SourceChange) map[string]map[string]*reach.Step {
	files := map[string]map[string]*reach.Step{}
	for _, change := range changes {
		if change.New == nil {
			continue
		}
		tests := map[string]*reach.Step{}
		for _, d := range change.New.Definitions {
			if d.Form == trace.TestDeclaration {
				tests[d.Name] = &reach.Step{Path: change.Path, Line: d.Line, Text: "the test " + d.Name + " is new"}
			}
		}
		if change.Old != nil {
			for _, d := range change.Old.Definitions {
				delete(tests, d.Name)
			}
		}
		files[change.Path] = tests
	}
	return files
}

// byOrigin sums the charges by the first step of their chains, dearest first.
func (b bill) byOrigin() []charge { return sumBy(b.charges, (*reach.Step).Origin) }

// dearestChain returns the last step of the dearest chain from the dearest origin, or nil.
func (b bill) dearestChain() *reach.Step {
	origins := b.byOrigin()
	itself := func(why *reach.Step) *reach.Step { return why }
	for _, c := range sumBy(b.charges, itself) {
		if c.why.Origin() == origins[0].why {
			return c.why
		}
	}
	return nil
}

func sumBy(charges []charge, stepOf func(*reach.Step) *reach.Step) []charge {
	var sums []charge
	places := map[*reach.Step]int{}
	for _, c := range charges {
		step := stepOf(c.why)
		if _, seen := places[step]; !seen {
			places[step] = len(sums)
			sums = append(sums, charge{why: step})
		}
		sums[places[step]].seconds += c.seconds
	}
	slices.SortStableFunc(sums, func(a, b charge) int { return cmp.Compare(b.seconds, a.seconds) })
	return sums
}
