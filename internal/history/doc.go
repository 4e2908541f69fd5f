// Package history defines the records that cisave keeps of a project's test runs, and folds them into
// what a decision needs. Start with [Run], and then read [Store].
//
// # The forms of a run
//
// Each CI job that runs a suite, or one shard of it, leaves a [Record]. A record has two parts:
//
//   - The [Run] is small. It says what was tested, when, and how that ended.
//   - The [Details] are bulky, since they list every test case. Most decisions need only their sum for
//     each test file, which is called [Files]. A [FileLog] holds the Files of many runs.
//
// A record is stored and sent in two encodings:
//
//   - [Sealed] is the whole record. Its ID is a digest of its bytes, so equal records have equal IDs in every store.
//   - [Brief] has the Files in place of the Details. A hub sends briefs to a job that is about to decide.
//
// A record may also have a trace, which says what each test used. To this package it is only bytes. The run names
// it by its digest, and a store keeps it apart, for as long as [KeepTraces] finds it worth the room.
//
// Runs are then added up in two steps:
//
//   - [Builds] joins the shards and retries of one commit into a [Build], which has passed or failed as a whole.
//   - [Fold] teaches each build, as a [features.Run], to a [features.History]. The result is the [Past].
//     That also lists each recent [TracedBuild].
//
// # The packages below
//
// Packages sqlite and remote implement [Store], in a local file and on a hub. Package stores opens either by
// its address. Package status sums up the runs for people, and package convert turns them into a dataset and back.
package history
