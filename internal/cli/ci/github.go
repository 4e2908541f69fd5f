package ci

import (
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
)

// tellGitHub sets the step's outputs and summary. Outside a workflow it prints the outputs.
func tellGitHub(env cli.Env, actual job.Actual) error {
	outputs := stepOutputs(actual)
	outputsFile := env.Getenv("GITHUB_OUTPUT")
	if outputsFile == "" {
		fmt.Fprint(env.Stdout, outputs)
	}
	outputsErr := appendTo(outputsFile, outputs)
	summaryErr := appendTo(env.Getenv("GITHUB_STEP_SUMMARY"), stepSummary(actual))
	return errors.Join(outputsErr, summaryErr)
}

// appendTo does nothing if the path is empty.
func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, text)
	return errors.Join(err, file.Close())
}

// stepOutputs returns lines of the form NAME=VALUE. None holds a user's text, which could add another output.
func stepOutputs(actual job.Actual) string {
	risk := ""
	if actual.Plan.Risk != nil {
		risk = fmt.Sprintf("%.4f", *actual.Plan.Risk)
	}
	full := actual.Action == infer.Run
	skip := actual.Action == infer.Skip
	lines := fmt.Sprintf("action=%s\nfull=%t\nskip=%t\nrisk=%s\n", actual.Action, full, skip, risk)
	switch {
	case skip && actual.Plan.AlreadyPassed:
		return lines + "already-passed=true\n"
	case skip && actual.Plan.AlreadyFailed:
		return lines + "already-failed=true\n"
	default:
		return lines
	}
}

var summaryTitles = map[infer.Action]string{
	infer.Run:     "everything runs",
	infer.Partial: "some tests run",
	infer.Skip:    "no test runs",
}

// stepSummary returns a page of Markdown with the run's summary. Folded below it are the reasons and, if any
// test is or would be left out, the tests.
func stepSummary(actual job.Actual) string {
	var page strings.Builder
	fmt.Fprintf(&page, "### cisave: %s\n\n", summaryTitles[actual.Action])
	summary := actual.Summary
	if len(summary) == 0 {
		summary = []string{actual.Headline()}
	}
	if actual.Plan.NewSuite != "" {
		summary = append(slices.Clip(summary), actual.Plan.NewSuite)
	}
	writeBlock(&page, summary)
	writeFolded(&page, "All reasons", actual.Reasons())

	tests := actual.Tests()
	var needed, leftOut []string
	for _, test := range tests {
		if test.Run && !test.WouldSkip {
			needed = append(needed, describeTest(test))
		} else {
			leftOut = append(leftOut, describeTest(test))
		}
	}
	if len(leftOut) == 0 {
		return page.String()
	}

	writeTestList(&page, "Needed", needed, len(tests))
	if actual.Action == infer.Run {
		writeTestList(&page, "Would have been left out", leftOut, len(tests))
	} else {
		writeTestList(&page, "Left out", leftOut, len(tests))
	}
	return page.String()
}

func writeTestList(page *strings.Builder, title string, lines []string, allTests int) {
	writeFolded(page, fmt.Sprintf("%s: %d of %d test files", title, len(lines), allTests), lines)
}

// writeFolded writes a section that opens on a click. It writes nothing for an empty list.
func writeFolded(page *strings.Builder, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(page, "<details><summary>%s</summary>\n\n", title)
	writeBlock(page, lines)
	page.WriteString("</details>\n\n")
}

// writeBlock writes users' text, escaped, in a pre block, where GitHub reads no Markdown and makes no links.
func writeBlock(page *strings.Builder, lines []string) {
	// A page has four blocks at most, and GitHub drops one of over 1 MiB.
	const maxBytes = 250 << 10

	start := page.Len()
	page.WriteString("<pre>")
	for i, line := range lines {
		if page.Len()-start > maxBytes {
			fmt.Fprintf(page, "and %d more, which the plan file lists\n", len(lines)-i)
			break
		}
		// An empty line would end the block.
		oneLine := strings.Join(strings.Fields(line), " ")
		page.WriteString(html.EscapeString(oneLine) + "\n")
	}
	page.WriteString("</pre>\n\n")
}
