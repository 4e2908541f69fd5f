// Package datasets defines the records that cisave learns from.
//
// Start with [Project], which is the history of one repository. It holds a [Build] for each finished CI build, with
// a [TestResult] for each test where those were recorded, and a [Commit] for what git knows about each change.
//
// This package reads and writes no file. Its subpackage store keeps projects in a folder of Parquet files, and each
// of the other subpackages imports one kind of source: travistorrent, githubruns, testresults, failedtests and changes.
package datasets
