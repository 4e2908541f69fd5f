package datasets

import "math"

// TestResult is what became of one test in one build, over all of its attempts.
type TestResult struct {
	// Test is a file's path, the tail of one, a class or any other name that lasts from build to build.
	Test string
	// Seconds is the sum over the attempts, or NaN if it is unknown.
	Seconds float64
	// Failed means that some attempt failed.
	Failed bool
	// Flaky means that one attempt failed and another passed, so it implies Failed.
	Flaky bool
	// FalsePositive means that the failure was labelled as no fault of the code.
	FalsePositive bool
}

// With returns the result after one more attempt at the same test. It is a false positive only if every attempt that
// failed was one.
func (r TestResult) With(attempt TestResult) TestResult {
	failed := r.Failed || attempt.Failed
	return TestResult{
		Test:          r.Test,
		Seconds:       addKnown(r.Seconds, attempt.Seconds),
		Failed:        failed,
		Flaky:         r.Flaky || attempt.Flaky || r.Failed != attempt.Failed,
		FalsePositive: failed && !r.blamesCode() && !attempt.blamesCode(),
	}
}

// blamesCode reports whether the test failed, and no label excuses that.
func (r TestResult) blamesCode() bool {
	return r.Failed && !r.FalsePositive
}

// failedEveryAttempt reports whether the test failed without being flaky.
func (r TestResult) failedEveryAttempt() bool {
	return r.Failed != r.Flaky
}

// addKnown adds two durations, leaving out one that is NaN. It returns NaN only if both are.
func addKnown(a, b float64) float64 {
	switch {
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	default:
		return a + b
	}
}

// JoinResults adds the results of another part of a build, such as a shard or a platform, and may change results in
// place as append does. A pass in one part says nothing about a failure in another, so it does not make a test flaky.
func JoinResults(results, more []TestResult) []TestResult {
	positions := make(map[string]int, len(results))
	for i, result := range results {
		positions[result.Test] = i
	}

	for _, result := range more {
		i, seen := positions[result.Test]
		if !seen {
			positions[result.Test] = len(results)
			results = append(results, result)
			continue
		}
		earlier := results[i]
		joined := earlier.With(result)
		joined.Flaky = joined.Failed && !earlier.failedEveryAttempt() && !result.failedEveryAttempt()
		results[i] = joined
	}
	return results
}

// FalsePositives returns a function that reports whether a result of a build is a failure that was no fault of the
// code: it is labelled so, or the test also passed on the same commit. The function looks at later builds too, so it
// is for labels and metrics, never for features.
func (p *Project) FalsePositives() func(Build, TestResult) bool {
	alsoPassed := p.failuresThatAlsoPassed()
	return func(build Build, result TestResult) bool {
		if !result.Failed {
			return false
		}
		return result.FalsePositive || result.Flaky || alsoPassed[testAtCommit{test: result.Test, commit: build.Commit}]
	}
}

type testAtCommit struct {
	test, commit string
}

// failuresThatAlsoPassed has an entry for each test that failed at a known commit, which says whether it also passed
// there. Tests that only passed are left out, since they are nearly all of the results.
func (p *Project) failuresThatAlsoPassed() map[testAtCommit]bool {
	alsoPassed := map[testAtCommit]bool{}
	for _, build := range p.Builds {
		for _, result := range build.Tests {
			if result.Failed && build.Commit != "" {
				alsoPassed[testAtCommit{test: result.Test, commit: build.Commit}] = false
			}
		}
	}

	for _, build := range p.Builds {
		for _, result := range build.Tests {
			key := testAtCommit{test: result.Test, commit: build.Commit}
			_, failed := alsoPassed[key]
			if failed && (result.Flaky || !result.Failed) {
				alsoPassed[key] = true
			}
		}
	}
	return alsoPassed
}
