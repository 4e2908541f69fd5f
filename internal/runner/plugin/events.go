package plugin

import "github.com/cisave/cisave/internal/runner/reports"

// event is one line that a plug-in has written. Any field may be absent, but a line has at most one of Offered,
// Started, Test and CoverageThreshold. Paths are absolute, or start from the command's folder.
type event struct {
	// Loaded means that the runner has found the plug-in.
	Loaded bool `json:"loaded"`
	// Offered is a file that the command would run without cisave.
	Offered *offeredFile `json:"offered"`
	// Started is a test that has begun. If the runner dies before the test ends, the test has failed.
	Started *testEvent `json:"started"`
	// Test is a test that has ended.
	Test *testEvent `json:"test"`
	// Finished means that the runner did not stop before the plug-in had done its work.
	Finished bool `json:"finished"`

	// Incomplete means that the runner's own settings choose tests by earlier runs, or by a focus.
	Incomplete bool `json:"incomplete"`
	// MeasuresCoverage means that the runner writes coverage.
	MeasuresCoverage bool `json:"measures_coverage"`
	// FiltersByName means that the runner passes over the tests whose names do not match a pattern.
	FiltersByName bool `json:"filters_by_name"`
	// ChecksCode means that the runner checks types, and so may fail although no test does.
	ChecksCode bool `json:"checks_code"`
	// WhyWhole, unless empty, says why the plug-in has left nothing out.
	WhyWhole string `json:"why_whole"`
	// CoverageThreshold means that the runner checks a threshold, so that the plug-in has left nothing out.
	CoverageThreshold bool `json:"coverage_threshold"`
}

type offeredFile struct {
	File string `json:"file"`
	// Tests counts the file's tests that the command would run. It is zero if the runner has not loaded the file.
	Tests int `json:"tests"`
	// Filtered means that the file has other tests, which the command passes over.
	Filtered bool `json:"filtered"`
	// Runs is false if the plug-in has left the file out.
	Runs bool `json:"runs"`
	// LeftOut counts those of Tests that the plug-in has left out of a file that runs.
	LeftOut int `json:"left_out"`
}

// losesTests reports whether the plug-in has left out something that the command would have run.
func (f offeredFile) losesTests() bool {
	allFilteredAway := f.Filtered && f.Tests <= 0
	return f.LeftOut > 0 || (!f.Runs && !allFilteredAway)
}

type testEvent struct {
	File string `json:"file"`
	Name string `json:"name"`
	// Case, unless empty, is its name in a trace.
	Case string `json:"case"`
	// Attempts holds the outcomes in order. A test that has ended without any is ignored.
	Attempts []reports.Outcome `json:"attempts"`
	// Seconds is the sum over the attempts.
	Seconds float64 `json:"seconds"`
}
