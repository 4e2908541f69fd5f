package reports

import "strings"

func (r *Report) addTRX(root *element) {
	classes := map[string]string{}
	for _, definitions := range root.named("TestDefinitions") {
		for _, test := range definitions.children {
			for _, method := range test.named("TestMethod") {
				// The assembly's name may follow a comma.
				classes[test.attribute("id")], _, _ = strings.Cut(method.attribute("className"), ",")
			}
		}
	}
	for _, results := range root.named("Results") {
		for _, result := range results.children {
			class := classes[result.attribute("testId")]
			name := strings.TrimPrefix(result.attribute("testName"), class+".")
			r.add(joinID(class, name), origin{class: class, name: name}, clockSeconds(result.attribute("duration")), trxOutcome(result.attribute("outcome")))
		}
	}
	for _, summary := range root.named("ResultSummary") {
		if outcome := summary.attribute("outcome"); outcome == "Aborted" || outcome == "Timeout" {
			r.BuildFailures = append(r.BuildFailures, "the test host")
		}
	}
}

// trxOutcome takes what it does not know for a failure.
func trxOutcome(outcome string) Outcome {
	switch outcome {
	case "Passed", "Completed", "Warning", "PassedButRunAborted":
		return Passed
	case "NotExecuted", "Inconclusive", "Pending", "NotRunnable":
		return Skipped
	}
	return Failed
}

// clockSeconds reads 00:01:02.5.
func clockSeconds(text string) (seconds float64) {
	for part := range strings.SplitSeq(text, ":") {
		seconds = 60*seconds + lenientSeconds(part)
	}
	return seconds
}
