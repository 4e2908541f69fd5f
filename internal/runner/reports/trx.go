package reports

// This file reads TRX, the format of `dotnet test` and Visual Studio.

import (
	"encoding/xml"
	"strings"
)

// trxRun is what cisave reads of a TestRun element. Each kind of test has elements of another name, so all are taken.
type trxRun struct {
	Results struct {
		All []trxResult `xml:",any"`
	}
	TestDefinitions struct {
		All []trxDefinition `xml:",any"`
	}
	ResultSummary struct {
		Outcome string `xml:"outcome,attr"`
	}
}

type trxResult struct {
	// TestID is the ID of a trxDefinition.
	TestID   string `xml:"testId,attr"`
	Name     string `xml:"testName,attr"`
	Duration string `xml:"duration,attr"`
	Outcome  string `xml:"outcome,attr"`
}

type trxDefinition struct {
	ID     string `xml:"id,attr"`
	Method struct {
		Class string `xml:"className,attr"`
	} `xml:"TestMethod"`
}

func (r *Report) readTRX(decoder *xml.Decoder, root xml.StartElement) error {
	var run trxRun
	if err := decoder.DecodeElement(&run, &root); err != nil {
		return err
	}
	if len(r.Tests)+len(run.Results.All) > MaxTests {
		return errTooManyTests
	}

	classes := map[string]string{}
	for _, test := range run.TestDefinitions.All {
		// The assembly's name may follow a comma.
		class, _, _ := strings.Cut(test.Method.Class, ",")
		classes[test.ID] = class
	}
	for _, result := range run.Results.All {
		class := classes[result.TestID]
		r.add(entry{
			origin:   origin{class: class, document: len(r.documents)},
			name:     strings.TrimPrefix(result.Name, class+"."),
			seconds:  clockSeconds(result.Duration),
			attempts: []Outcome{trxOutcome(result.Outcome)},
		})
	}

	if run.ResultSummary.Outcome == "Aborted" || run.ResultSummary.Outcome == "Timeout" {
		r.BuildFailures = append(r.BuildFailures, "the test host")
	}
	return nil
}

// trxOutcome treats an outcome that it does not know as a failure.
func trxOutcome(outcome string) Outcome {
	switch outcome {
	case "Passed", "Completed", "Warning", "PassedButRunAborted":
		return Passed
	case "NotExecuted", "Inconclusive", "Pending", "NotRunnable":
		return Skipped
	default:
		return Failed
	}
}

// clockSeconds reads a duration in hours, minutes and seconds, such as 00:01:02.5.
func clockSeconds(text string) (seconds float64) {
	for part := range strings.SplitSeq(text, ":") {
		seconds = 60*seconds + lenientSeconds(part)
	}
	return seconds
}
