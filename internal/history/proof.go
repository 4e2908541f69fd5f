package history

import (
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Proofs returns what some runs of one tree have shown of each test file. A file that none reported is absent.
// Where the runs are shards, a file counts as it does in the shard that showed most of it.
func Proofs(runs ...Details) map[string]infer.Proof {
	best := map[string]infer.Proof{}
	for _, details := range runs {
		for file, proof := range details.proofs() {
			best[file] = max(best[file], proof)
		}
	}
	return best
}

func (d Details) proofs() map[string]infer.Proof {
	proofs := map[string]infer.Proof{}
	for _, file := range d.Helpers {
		proofs[file] = infer.AllPassed
	}
	lowerTo := func(file string, atMost infer.Proof) {
		if proof, reported := proofs[file]; reported {
			proofs[file] = min(proof, atMost)
		}
	}

	for _, test := range d.Tests {
		if _, reported := proofs[test.File]; !reported {
			proofs[test.File] = infer.AllPassed
		}
		// What looks like a pass on a retry may be another test of the same name.
		if test.Outcome() != reports.Passed || test.EverFailed() {
			lowerTo(test.File, infer.AllReported)
		}
	}
	for _, file := range d.MaySkip {
		lowerTo(file, infer.AllReported)
	}
	for _, file := range d.Unfinished {
		lowerTo(file, infer.NoProof)
	}

	// Tests whose file was not found vouch for no file.
	delete(proofs, "")
	return proofs
}
