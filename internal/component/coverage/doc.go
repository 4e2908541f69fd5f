// Package coverage chooses which of a user's tests to run after a change to one of its providers.
//
// The user measures which lines of the provider each of its tests runs, and [ReadForCommit] makes a [Profile] of that.
// Later, in the provider's repository, [EditsFrom] describes the change since that commit as a list of [Edit] values,
// each of which names a changed function. [Profile.Select] then picks the tests that ran those functions.
// Profiles and edits are plain data, so that a hub can match them without seeing either side's code.
//
// Coverage shows which code ran, and nothing else. A change to anything but the body of a function, or to a file that
// the provider may read as data, therefore calls for all tests. Most of the package tells those cases apart: start in
// edits.go, which leads to functions.go and datafiles.go.
package coverage
