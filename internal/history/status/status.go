// Package status sums up a suite's runs.
package status

import "github.com/cisave/cisave/internal/history"

// Summary is to move here.
type Summary = history.Summary

// Summarise is to move here.
var Summarise = history.Summarise
