package reports

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// addJUnit reads only the test cases. Totals in headers often disagree with them.
func (r *Report) addJUnit(root *element) {
	// Playwright repeats a suite for each browser, and names the browser as the host.
	hosts, hostMatters := map[string]string{}, false
	for _, suite := range root.named("testsuite") {
		name, host := suite.attribute("name"), suite.attribute("hostname")
		earlier, seen := hosts[name]
		hosts[name], hostMatters = host, hostMatters || (seen && earlier != host)
	}
	var walk func(suite *element, file string)
	walk = func(suite *element, file string) {
		file = cmp.Or(suite.attribute("file"), suite.attribute("filepath"), file)
		host := ""
		if hostMatters {
			host = suite.attribute("hostname")
		}
		for _, child := range suite.children {
			switch child.name {
			case "testsuite", "testsuites":
				walk(child, file)
			case "testcase":
				r.addCase(child, origin{cmp.Or(child.attribute("file"), file), suite.attribute("name"), child.attribute("classname"), child.attribute("name")}, host)
			case "error", "failure":
				r.BuildFailures = append(r.BuildFailures, suite.attribute("name"))
			}
		}
	}
	walk(root, "")
}

func (r *Report) addCase(testCase *element, from origin, host string) {
	outcome := caseOutcome(testCase)
	// Surefire nests the attempts that failed before a pass, or after a failure.
	retries := testCase.named("flakyFailure", "flakyError", "rerunFailure", "rerunError")
	attempts := append(slices.Repeat([]Outcome{Failed}, len(retries)), outcome)
	r.add(joinID(host, from.suite, from.class, from.name), from, lenientSeconds(testCase.attribute("time")), attempts...)
	// This is how gotestsum writes a package that failed outside its tests.
	if outcome == Failed && from.class == "" && from.name == "TestMain" {
		r.BuildFailures = append(r.BuildFailures, from.suite)
	}
}

func caseOutcome(testCase *element) Outcome {
	status, skips := strings.ToLower(testCase.attribute("status")), testCase.named("skipped")
	switch {
	case len(testCase.named("failure", "error")) > 0 || slices.Contains([]string{"fail", "failed", "error"}, status):
		return Failed
	case len(skips) > 0 && status == "notrun" && !strings.HasPrefix(skips[0].attribute("message"), "SKIP_"):
		return Failed // ctest could not start the test, and fails the run for it.
	case len(skips) > 0 || slices.Contains([]string{"disabled", "notrun", "skipped"}, status):
		return Skipped
	}
	return Passed
}

// lenientSeconds reads 1,234.5 and 1.234,5 alike. A lone comma is a decimal
// mark: only one long test in a thousand ends on a whole second.
func lenientSeconds(text string) float64 {
	isMark := func(c rune) bool { return c == ',' || c == '.' }
	text = strings.Join(strings.Fields(text), "")
	if last := strings.LastIndexFunc(text, isMark); last >= 0 {
		text = strings.Join(strings.FieldsFunc(text[:last], isMark), "") + "." + text[last+1:]
	}
	seconds, _ := strconv.ParseFloat(strings.TrimSuffix(text, "s"), 64) // An unreadable time is no reason to lose an outcome.
	return seconds
}
