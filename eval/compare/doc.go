// Package compare tells whether one technique does better than another, taking each project as one observation.
//
// [Bootstrap] gives intervals for medians over projects and for their differences. [Paired] and [Unpaired] are rank
// tests with effect sizes, and [Holm] corrects tests that are reported together.
// In every input, NaN marks a project that has no value.
package compare
