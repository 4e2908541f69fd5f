package reports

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
	Name     string `xml:"name,attr"`
	Class    string `xml:"classname,attr"`
	File     string `xml:"file,attr"`
	Time     string `xml:"time,attr"`
	Status   string `xml:"status,attr"`
	Children []struct {
		XMLName xml.Name
		Message string `xml:"message,attr"`
	} `xml:",any"`
}

// readJUnitSuite reads only the test cases, since totals in headers often disagree with them.
// file is that of the enclosing suite, if it names one.
func (r *Report) readJUnitSuite(decoder *xml.Decoder, suite xml.StartElement, file string, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("the report is nested more than %d deep", MaxDepth)
	}
	r.elements++
	from := origin{
		file:     cmp.Or(attribute(suite, "file"), attribute(suite, "filepath"), file),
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
	var c junitCase
	if err := decoder.DecodeElement(&c, &element); err != nil {
		return err
	}
	from.file = cmp.Or(c.File, from.file)
	from.class = c.Class
	position := r.add(entry{
		origin:   from,
		name:     c.Name,
		seconds:  lenientSeconds(c.Time),
		attempts: c.attempts(),
		// pytest gives every test a name of its own, and writes an entry for each attempt.
		uniqueName: from.suite == "pytest",
	})
	// This is how gotestsum writes a package that failed outside its tests.
	if c.Class == "" && c.Name == "TestMain" && r.Tests[position].Outcome() == Failed {
		r.BuildFailures = append(r.BuildFailures, from.suite)
	}
	return nil
}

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
