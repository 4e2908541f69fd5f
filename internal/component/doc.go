// Package component and the packages below it let teams whose software builds on the same libraries share the
// work of building and testing them. It follows the paper on Conch. The user's manual is docs/components.md.
//
// A component is a library or a program. It is built on its providers, and is then one of their users.
// A configuration gives one version to a component, its subject, and to everything that the subject is built on.
//
// "cisave-hub test" passes through three of the packages:
//
//   - planner reads the graph of components, and chooses the configurations to test.
//   - tester builds and tests each of those. It takes from a hub what has been done before, and publishes the rest.
//   - layers turns what a build has installed into a tar file and back, so that tester can share it.
//
// The other two build on the same ideas:
//
//   - simulation replays a timeline of releases through planner, and estimates how much time sharing would save.
//   - coverage knows which lines of a provider each test of a user runs, and so which tests a change calls for.
//
// This package itself carries coverage and results between a provider and its users, through a hub: see
// [UploadCoverage], [AffectedTests] and [Verdicts]. Those cannot be in coverage, which the hub's messages import.
package component
