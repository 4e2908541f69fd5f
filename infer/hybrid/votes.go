// Package hybrid implements HybridCISave (Jin and Servant, 2023).
//
// Six earlier techniques each vote on whether a build should run, and a model weighs their votes. For a build that
// runs, HybridTestSkip leaves out the tests that three rules all expect to pass.
//
// Start with [Voters.Examine], whose result gives the [Votes]. A [Combiner] turns them into a risk,
// and [Examination.ApplyRules] judges the tests. The bundle's models for all this are called the stack.
package hybrid

import "math"

// Voter is one of the six techniques that vote.
type Voter int

// The voters, in the paper's order, F1 to F6.
const (
	Abdalkareem19 Voter = iota
	Abdalkareem20
	Jin20Safe
	SubsequentFailures
	Gligoric15
	Machalica19

	// VoterCount is the number of voters.
	VoterCount = iota
)

var voterNames = [VoterCount]string{
	"abdalkareem19", "abdalkareem20", "jin20_safe", "subsequent_failures", "gligoric15", "machalica19",
}

// String returns the name by which users choose the technique.
func (v Voter) String() string { return voterNames[v] }

// Votes is indexed by [Voter]. It holds 1 for "run", 0 for "skip" and NaN for "cannot tell".
type Votes [VoterCount]float64

// VoteColumns names the values of Votes.
func VoteColumns() []string {
	var names []string
	for _, name := range voterNames {
		names = append(names, "vote_"+name)
	}
	return names
}

// VotePatterns is the number of ways in which the six can vote, if all can tell.
const VotePatterns = 1 << VoterCount

// Pattern numbers the votes, with the first as the lowest bit. It reports false if any voter cannot tell.
func (v Votes) Pattern() (pattern int, known bool) {
	for voter, vote := range v {
		if math.IsNaN(vote) {
			return 0, false
		}
		pattern |= int(vote) << voter
	}
	return pattern, true
}

// VotesOf is the inverse of [Votes.Pattern].
func VotesOf(pattern int) Votes {
	var votes Votes
	for voter := range votes {
		votes[voter] = float64(pattern >> voter & 1)
	}
	return votes
}
