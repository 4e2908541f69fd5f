package evidence

import (
	"fmt"
	"slices"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// Surprise says what a narrowed run has left behind in its process that the traced run did not, or returns "".
// A trace cannot foresee that, and the tests that were left out have never passed beside it.
func Surprise(t *trace.Trace, recordings []trace.Recording) string {
	known := map[trace.Key]bool{}
	for i := range t.Nodes {
		if t.Nodes[i].Kind == trace.Mutated {
			known[t.Nodes[i].Key] = true
		}
	}
	for _, recording := range recordings {
		for _, node := range recording.Nodes {
			// A test that was left out cannot know of a file or a variable that is new.
			source := t.Sources[node.Path]
			switch {
			case node.Kind != trace.Mutated || known[node.Key] || source == nil:
			case node.Name == "":
				return fmt.Sprintf("%q no longer stays loaded", node.Path)
			case binds(source, node.Name):
				return fmt.Sprintf("the tests now change %s in %q", node.Name, node.Path)
			}
		}
	}
	return ""
}

func binds(source *trace.Source, name string) bool {
	return slices.ContainsFunc(source.Definitions, func(d trace.Definition) bool {
		return d.Form != trace.Import && slices.Contains(d.Binds, name)
	})
}
