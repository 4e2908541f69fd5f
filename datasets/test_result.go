package datasets

import (
	"math"
	"slices"
)

// TestResult is what became of one test in one build, over all of its attempts.
type TestResult struct {
	// Test is a file's path, the tail of one, a class or any other lasting name.
	Test string
	// Seconds is the sum over the attempts, or NaN if it is unknown.
	Seconds float64
	// Failed means that some attempt failed, and Flaky that another passed.
	Failed, Flaky bool
	// FalsePositive means that the failure was labelled as no fault of the code.
	FalsePositive bool
}

// With returns the result after one more attempt at the same test.
func (r TestResult) With(attempt TestResult) TestResult {
	seconds := r.Seconds + attempt.Seconds
	if math.IsNaN(r.Seconds) {
		seconds = attempt.Seconds
	} else if math.IsNaN(attempt.Seconds) {
		seconds = r.Seconds
	}
	failed := r.Failed || attempt.Failed
	return TestResult{
		Test: r.Test, Seconds: seconds, Failed: failed, Flaky: r.Flaky || attempt.Flaky || r.Failed != attempt.Failed,
		FalsePositive: failed && (r.FalsePositive || !r.Failed) && (attempt.FalsePositive || !attempt.Failed),
	}
}

// JoinResults adds the results of another part of a build, such as a shard or a
// platform. A pass there says nothing about a failure here, so it makes none flaky.
func JoinResults(results, more []TestResult) []TestResult {
	position := make(map[string]int, len(results))
	for i, result := range results {
		position[result.Test] = i
	}
	for _, result := range more {
		i, seen := position[result.Test]
		if !seen {
			position[result.Test] = len(results)
			results = append(results, result)
			continue
		}
		earlier := results[i]
		results[i] = earlier.With(result)
		results[i].Flaky = results[i].Failed && earlier.Failed == earlier.Flaky && result.Failed == result.Flaky
	}
	return results
}

// HasTestResults reports whether any build has per-test results.
func (p *Project) HasTestResults() bool {
	return slices.ContainsFunc(p.Builds, func(build Build) bool { return len(build.Tests) > 0 })
}

// WithTestResults returns the projects that have per-test results.
func WithTestResults(projects []*Project) []*Project {
	return slices.DeleteFunc(slices.Clone(projects), func(project *Project) bool { return !project.HasTestResults() })
}

// FalsePositives returns a function that tells, with hindsight, whether a result
// of a build is a failure that was no fault of the code: it is labelled so, or
// the test also passed on the same commit. It is for labels and metrics, never features.
func (p *Project) FalsePositives() func(Build, TestResult) bool {
	type testAtCommit struct{ test, commit string }
	passedToo := map[testAtCommit]bool{}
	for _, wantFailed := range []bool{true, false} {
		for _, build := range p.Builds {
			for _, result := range build.Tests {
				key := testAtCommit{result.Test, build.Commit}
				if _, failed := passedToo[key]; build.Commit != "" && (failed || wantFailed) && result.Failed == wantFailed {
					passedToo[key] = passedToo[key] || result.Flaky || !result.Failed
				}
			}
		}
	}
	return func(build Build, result TestResult) bool {
		return result.Failed && (result.FalsePositive || result.Flaky || passedToo[testAtCommit{result.Test, build.Commit}])
	}
}
