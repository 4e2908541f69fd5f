package evidence

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// Assumptions are what a plan takes for granted that git does not show. The plan may be made before anything is
// installed or generated, so the job that follows it checks them.
type Assumptions struct {
	// Runner is as in a [trace.Trace], and so are Command and Versions.
	Runner   string            `json:"runner"`
	Command  string            `json:"command"`
	Versions map[string]string `json:"versions"`
	Inputs   []AssumedInput    `json:"inputs"`
}

// AssumedInput is an input and its state.
type AssumedInput struct {
	trace.Key
	State string `json:"state"`
}

// Assume returns the assumptions of a plan that is made from a trace.
func (c *Checkout) Assume(t *trace.Trace) Assumptions {
	assumptions := Assumptions{Runner: t.Runner, Command: t.Command, Versions: t.Versions}
	add := func(input trace.Key, tracedState string) {
		switch {
		case input.Kind.IsSeenByCommand():
			assumptions.Inputs = append(assumptions.Inputs, AssumedInput{input, tracedState})
		case tracedState != output && !c.isRegularInTree(input.Path):
			assumptions.Inputs = append(assumptions.Inputs, AssumedInput{input, c.stateOf(input)})
		}
	}
	for i := range t.Nodes {
		if node := &t.Nodes[i]; node.Kind.IsInput() {
			add(node.Key, node.State)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(t.Sources)) {
		add(trace.Key{Kind: trace.Content, Path: path}, t.Sources[path].State)
	}
	return assumptions
}

// Check says which assumption does not hold, or returns "". The checkout must have an installation.
func (c *Checkout) Check(assumptions Assumptions) string {
	if upgrade := upgradeBetween(assumptions.Versions, c.Installation.Versions); upgrade != "" {
		return upgrade
	}
	for _, input := range assumptions.Inputs {
		if c.differs(input.Key, input.State) {
			return fmt.Sprintf("%s is not as the plan assumes", input.Key)
		}
	}
	return ""
}
