// Package testresults imports tables with a row for each run of a test.
//
// Start with [Importer]: call Read for each of a project's tables, and then Builds. A [Layout] describes a table that
// has its own column names, or its own words for outcomes.
package testresults

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

// Importer gathers one project's results from any number of tables.
type Importer struct {
	Layout Layout
	// Summary receives the counts, and must not be nil. The importers of several projects may share one.
	Summary *Summary

	builds map[buildName]*partialBuild
	// Tests are numbered, so that each name is in memory only once however many rows repeat it.
	testNames   []string
	testNumbers map[string]int32
}

// buildName is what a table calls a build: either a number, or text such as a UUID.
type buildName struct {
	number int64
	text   string
}

// compareNames puts numbers first, in order, and then texts.
func compareNames(a, b buildName) int {
	return cmp.Or(strings.Compare(a.text, b.text), cmp.Compare(a.number, b.number))
}

func (n buildName) checksum() uint32 {
	return crc32.ChecksumIEEE([]byte(strconv.FormatInt(n.number, 10) + n.text))
}

// partialBuild is a build of which more rows may follow.
type partialBuild struct {
	datasets.Build
	// positions maps the number of a test to its index in Tests.
	positions map[int32]int32
	// dates holds the build's dates in the table being read. Their order of day and month is known only at its end.
	dates []table.Date
}

// Read adds the rows of a CSV, gzipped CSV or Parquet file.
func (im *Importer) Read(path string) error {
	layout := im.Layout
	rows, err := parquetfile.OpenTable(path, layout.Name(Build), layout.Name(Test), layout.Name(Outcome))
	if err != nil {
		return err
	}
	defer rows.Close()

	row := newRowReader(rows, layout)
	if err := rows.Err(); err != nil {
		return fmt.Errorf("%w; --column FIELD=NAME maps a column of another name", err)
	}
	if im.builds == nil {
		im.builds = map[buildName]*partialBuild{}
		im.testNumbers = map[string]int32{}
	}

	dates := rows.Dates(row.columns[StartedAt], layout.DateOrder)
	for rows.Scan() {
		im.addRow(row, dates)
	}
	if err := rows.Err(); err != nil {
		return err
	}

	order, err := dates.Order()
	if err != nil {
		return err
	}
	for _, build := range im.builds {
		build.settleStart(order)
	}
	return nil
}

func (im *Importer) addRow(row rowReader, dates *table.DateColumn) {
	im.Summary.Rows++
	result, ran := row.result()
	if !ran {
		im.Summary.Skipped++
		return
	}

	name := row.buildName()
	build := im.builds[name]
	if build == nil {
		build = &partialBuild{positions: map[int32]int32{}}
		im.builds[name] = build
	}
	row.describeBuild(&build.Build)
	build.addDate(dates.Read())
	im.addResult(build, result)
}

// addResult adds a test to a build, or another attempt to a test that the build already has.
func (im *Importer) addResult(build *partialBuild, result datasets.TestResult) {
	number, known := im.testNumbers[result.Test]
	if !known {
		number = int32(len(im.testNames))
		im.testNames = append(im.testNames, result.Test)
		im.testNumbers[result.Test] = number
	}
	result.Test = im.testNames[number]

	if position, repeated := build.positions[number]; repeated {
		build.Tests[position] = build.Tests[position].With(result)
		im.Summary.Repeats++
		return
	}
	build.positions[number] = int32(len(build.Tests))
	build.Tests = append(build.Tests, result)
}

// addDate notes a row's date, unless the build's previous row had the same.
func (b *partialBuild) addDate(date table.Date) {
	if len(b.dates) == 0 || date != b.dates[len(b.dates)-1] {
		b.dates = append(b.dates, date)
	}
}

// settleStart makes the earliest of the dates the build's start, since some tables give each test a time of its own.
func (b *partialBuild) settleStart(order datasets.DateOrder) {
	for _, date := range b.dates {
		when := date.In(order)
		if !when.IsZero() && (b.StartedAt.IsZero() || when.Before(b.StartedAt)) {
			b.StartedAt = when
		}
	}
	b.dates = nil
}

// Builds returns the builds by rising ID, each with its tests in the order of the rows.
//
// If the tables number all of the builds, those numbers are the IDs. Otherwise every build gets an ID from its start
// time, and it is an error if one has none.
func (im *Importer) Builds() ([]datasets.Build, error) {
	names := slices.SortedFunc(maps.Keys(im.builds), compareNames)
	// Texts sort last, so the last name shows whether there is one.
	var textName string
	if len(names) > 0 {
		textName = names[len(names)-1].text
	}

	builds := make([]datasets.Build, len(names))
	takenIDs := map[int64]bool{}
	for i, name := range names {
		build := im.builds[name].Build
		switch {
		case textName == "":
			build.ID = name.number
		case build.StartedAt.IsZero():
			return nil, fmt.Errorf("builds such as %.60q are not numbered, so each needs a %s to put it in order",
				textName, im.Layout.Name(StartedAt))
		default:
			build.ID = datasets.TimeOrderedID(build.StartedAt, uint64(name.checksum()))
		}
		for takenIDs[build.ID] {
			build.ID++
		}
		takenIDs[build.ID] = true

		deriveOutcome(&build)
		builds[i] = build
	}

	slices.SortFunc(builds, func(a, b datasets.Build) int { return cmp.Compare(a.ID, b.ID) })
	return builds, nil
}

// deriveOutcome gives a build the outcome and the total duration of its tests.
func deriveOutcome(build *datasets.Build) {
	build.FromTests = true
	for _, result := range build.Tests {
		if result.Failed {
			build.Failed = true
			build.AddFailedTests(datasets.CleanTestName(result.Test))
		}
		if !math.IsNaN(result.Seconds) {
			build.Seconds += result.Seconds
		}
	}
	if build.Seconds == 0 {
		build.Seconds = math.NaN()
	}
}
