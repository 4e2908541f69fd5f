// Package planner reads a graph of components, and chooses which combinations of their versions to test.
//
// A component is built on its providers, and is then one of their users. A [Configuration] gives one version to a
// component, its subject, and to everything that the subject is built on.
//
// There are too many configurations to test them all. A plan therefore has what the papers on Conch and Rachet call
// direct-dependency coverage. A direct dependency is one version of a component together with one version of each of
// its direct providers, and a plan holds every direct dependency that the constraints allow at least once.
//
// Start with [Load], which reads and checks the file, and with [Snapshot.Plan]. Both rely on the backtracking search
// in search.go. The small language of a component's requires and constraints keys is parsed in parse.go, and given
// its meaning in requires.go and constraint.go.
package planner
