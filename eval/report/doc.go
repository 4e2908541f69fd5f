// Package report writes results as one HTML page that needs no other file. Beside the page, it saves each chart as
// SVG and each table as CSV.
//
// The package has two layers. A [Page] is a list of sections, each with any number of [Chart] and [Table] values, and
// [Page.Write] saves it. [Overview] makes the page for the result of an experiment; its sections are in the files
// whose names begin with "overview".
//
// The names of projects, branches and tests come from data that anyone may have written. They are always escaped,
// so that they can run neither as a script in the page nor as a formula in a spreadsheet.
package report
