// Package infer decides whether a build must run, which of its tests, and in what order.
//
// There is one way to decide, in CI and in every replay. An [Engine] holds a bundle's models.
// [Engine.Situation] joins a [Request] to the suite's history, and [Decide] applies a user's [Policy] to that:
//
//  1. Guards run a build whatever its risk, and so does doubt about the change.
//  2. A [Gate] skips a build whose risk is below a threshold.
//  3. A [Strategy] puts the tests in order.
//  4. Evidence leaves out the tests that the change cannot reach.
//  5. The strategy may leave out more, such as those that do not fit a [Cut].
//
// [Decision.Plan] then gives the result with its reasons. The papers' techniques are in the subpackages hybrid and
// ericsson, and the subpackage replay decides a recorded history build by build.
//
// Nothing here touches a file, a clock, the network or git, or knows a language or a runner.
package infer
