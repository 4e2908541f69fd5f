package buildrows

import (
	"strings"

	"github.com/cisave/cisave/datasets/layout"
)

// Verdict is the meaning of a word in the outcome column.
type Verdict int

// The verdicts. Cancelled is also that of whatever has not finished.
const (
	unknown Verdict = iota
	Passed
	Failed
	Flaky
	Skipped
	Cancelled
)

// verdicts returns the meaning of each word, in lower case. The usual words do not include 0, 1, true or false,
// because tables use those both ways round.
func verdicts(l layout.Layout) map[string]Verdict {
	meanings := map[string]Verdict{}
	define := func(meaning Verdict, words ...string) {
		for _, word := range words {
			meanings[strings.ToLower(strings.TrimSpace(word))] = meaning
		}
	}

	define(Passed, "passed", "pass", "ok", "success", "successful", "succeeded")
	define(Failed, "failed", "fail", "failure", "error", "errored", "broken", "crash", "unstable", "startup_failure")
	define(Failed, "timeout", "timed_out", "timedout")
	define(Flaky, "flaky")
	define(Skipped, "skipped", "skip", "ignored", "disabled", "pending", "not_built", "not_run", "neutral", "manual")
	define(Cancelled, "cancelled", "canceled", "aborted", "running", "in_progress", "queued", "created", "started")

	// Failed comes last, so that a word given for two outcomes cannot hide a failure.
	define(Passed, l.Passed...)
	define(Skipped, l.Skipped...)
	define(Failed, l.Failed...)
	return meanings
}
