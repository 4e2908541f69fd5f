package reports

// This file reads JUnit XML, which has no standard, so that each runner writes it a little differently.

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// junitCase is a testcase element, without the text in it.
type junitCase struct {
	Name     string       `xml:"name,attr"`
	Class    string       `xml:"classname,attr"`
	File     string       `xml:"file,attr"`
	Time     string       `xml:"time,attr"`
	Status   string       `xml:"status,attr"`
	Children []junitChild `xml:",any"`
}

// junitChild is an element inside a testcase, such as a failure.
type junitChild struct {
	XMLName xml.Name
	Message string `xml:"message,attr"`
}

// readJUnitSuite reads only the test cases, since totals in headers often disagree with them.
// outerFile is the file of the enclosing suite, if that names one.
func (r *Report) readJUnitSuite(decoder *xml.Decoder, suite xml.StartElement, outerFile string, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("the report is nested more than %d deep", MaxDepth)
	}

	r.elements++
	from := origin{
		file:     cmp.Or(attribute(suite, "file"), attribute(suite, "filepath"), outerFile),
		host:     attribute(suite, "hostname"),
		suite:    attribute(suite, "name"),
		document: len(r.documents),
		element:  r.elements,
	}

	for {
		child, found, err := nextChild(decoder)
		if !found {
			return err
		}
		switch child.Name.Local {
		case "testsuite", "testsuites":
			err = r.readJUnitSuite(decoder, child, from.file, depth+1)
		case "testcase":
			err = r.readJUnitCase(decoder, child, from)
		case "error", "failure":
			r.BuildFailures = append(r.BuildFailures, from.suite)
			err = decoder.Skip()
		default:
			err = decoder.Skip()
		}
		if err != nil {
			return err
		}
	}
}

func (r *Report) readJUnitCase(decoder *xml.Decoder, element xml.StartElement, from origin) error {
	if len(r.Tests) >= MaxTests {
		return errTooManyTests
	}
	var testCase junitCase
	if err := decoder.DecodeElement(&testCase, &element); err != nil {
		return err
	}

	from.file = cmp.Or(testCase.File, from.file)
	from.class = testCase.Class
	position := r.add(entry{
		origin:   from,
		name:     testCase.Name,
		seconds:  lenientSeconds(testCase.Time),
		attempts: testCase.attempts(),
		// pytest gives every test a name of its own, and writes an entry for each attempt.
		uniqueName: from.suite == "pytest",
	})

	// This is how gotestsum writes a package that failed outside its tests.
	if testCase.Class == "" && testCase.Name == "TestMain" && r.Tests[position].Outcome() == Failed {
		r.BuildFailures = append(r.BuildFailures, from.suite)
	}
	return nil
}

// attempts returns at least one outcome. The last is that of the case itself.
func (c junitCase) attempts() []Outcome {
	status := strings.ToLower(c.Status)
	failed := slices.Contains([]string{"fail", "failed", "error"}, status)
	skipped := slices.Contains([]string{"disabled", "notrun", "skipped"}, status)

	var attempts []Outcome
	for _, child := range c.Children {
		switch child.XMLName.Local {
		case "failure", "error":
			failed = true
		case "skipped":
			skipped = true
			// ctest writes a test that it could not start as skipped, and fails the run for it.
			failed = failed || (status == "notrun" && !strings.HasPrefix(child.Message, "SKIP_"))
		case "flakyFailure", "flakyError", "rerunFailure", "rerunError":
			// Surefire nests the attempts that failed before a pass, or after a failure.
			attempts = append(attempts, Failed)
		}
	}

	switch {
	case failed:
		return append(attempts, Failed)
	case skipped:
		return append(attempts, Skipped)
	default:
		return append(attempts, Passed)
	}
}

// lenientSeconds reads a time in any locale, such as 1,234.5 or 1.234,5. It returns zero for an unreadable one.
//
// The last point or comma is taken for the decimal mark. That is wrong for a time such as 1,234, but only one long
// test in a thousand ends on a whole second.
func lenientSeconds(text string) float64 {
	isMark := func(c rune) bool { return c == ',' || c == '.' }
	text = strings.Join(strings.Fields(text), "")
	if decimalMark := strings.LastIndexFunc(text, isMark); decimalMark >= 0 {
		digitGroups := strings.FieldsFunc(text[:decimalMark], isMark)
		text = strings.Join(digitGroups, "") + "." + text[decimalMark+1:]
	}
	text = strings.TrimSuffix(text, "s")

	seconds, _ := strconv.ParseFloat(text, 64) // An unreadable time is no reason to lose an outcome.
	return seconds
}
