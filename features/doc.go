// Package features turns a change, and the runs observed before it, into the numbers that the techniques use.
//
// There are two inputs. A [Change] is everything that differs from a base, and [Fold] makes one from commits.
// A [History] is what the earlier builds of one suite have shown, and it learns from one [Run] at a time.
//
// From those, [History.GateFeatures] describes a build for cisave's own gate, and [History.TestRows] describes
// each of its tests. An [Extractor] describes a change for the papers' techniques, each of which has a file here.
//
// Nothing here touches a file, a clock, the network or git, and nothing here is given the outcome of the build in
// question. A missing value is NaN.
package features
