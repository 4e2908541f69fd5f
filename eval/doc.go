// Package eval measures what a technique would have saved, and what it would have missed. It replays recorded
// histories, and hides from the technique the outcome of every build and test that it skips.
//
// An evaluation has three steps:
//
//  1. Describe it in an [Experiment]: the projects, the settings of gates for whole builds, and the policies for
//     tests. [Sweep] and [TestPolicies] give the usual ones, and a [Selection] chooses them as `cisave-lab eval` does.
//  2. Run it. [CrossValidate] decides each project with models that were fitted on other projects, and [Evaluate]
//     decides them all with one bundle. Either gives a [Result], which holds every decision.
//  3. Measure it with [Result.Metrics].
//
// The subpackage report turns a result into an HTML page, study answers the research questions of HybridCISave's
// paper, and rivals holds the techniques that exist only to be compared with.
//
// In this package, a failing build is seen if it ran, and missed if it was skipped. A line is a branch or a pull
// request.
package eval
