package infer

// Proof is what a run has shown of the tests in one file. Each value shows more than the one before.
type Proof uint8

// The proofs. Only AllPassed lets a file be left out without a prediction.
const (
	// NoProof means that the run did not report the file, or passed over some of its tests.
	NoProof Proof = iota
	// AllReported means that every test was reported, but that some were skipped or failed at first, or may have been.
	AllReported
	AllPassed
)

// StoredRun names a run in a history's store, from which the results of its tests can be read.
type StoredRun struct {
	ID string
	// Follower tells apart the jobs that follow one plan, and may be empty.
	Follower string
}
