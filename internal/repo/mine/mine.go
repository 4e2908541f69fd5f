// Package mine turns commits into the facts of a [datasets.Commit]. The same
// code serves `cisave-lab mine` and `cisave decide`, so a model sees in CI
// exactly what it saw in training.
//
// [Project] and [Branch] mine many commits, for training. [Chain] mines the few that lead from
// a base to a checkout, for a decision. To see how they work, start at miner.mine in miner.go:
// it reads batches of commits from git, and carries one import graph through each batch while it reads the next.
package mine

// Version rises whenever the same commit would give different facts, so that
// stored facts are mined again instead of being mixed with new ones.
const Version = 3
