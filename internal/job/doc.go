// Package job is what cisave does in one CI job. The commands of the same names only parse flags and print.
//
//   - [Decide] makes a plan for the files on disk.
//   - [Run] makes a plan or follows one, runs as much of a test command as the plan needs, and records the run.
//   - [List] writes a plan's tests in a runner's own terms, for a pipeline that starts the runner itself.
//   - [Record] stores a run that such a pipeline has made.
//
// Start reading at Decide, and then at Run. The subpackages supply the parts: workspace reads the checkout and the
// history, pipeline the CI service's variables, and config the user's choices. Package plans has the plan's file and
// its shards, and package doctor checks a set-up.
//
// A plan never changes once it is made. A job may run more or less than its plan says, for instance if its command
// cannot be narrowed, and [Actual] describes that.
//
// Two rules hold throughout. In doubt, everything runs: only a [UsageError] or an interrupt stops a decision.
// And once the command has started, a fault of cisave's own is only a warning.
package job
