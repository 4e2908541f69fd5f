package table

import "strings"

// formulaStarts holds the characters with which a spreadsheet's formula can begin.
const formulaStarts = "=+-@\t\r"

// EscapeFormula escapes a cell that is to be written, so that a spreadsheet shows it and does not run it as a formula.
func EscapeFormula(text string) string {
	if text != "" && strings.ContainsRune(formulaStarts, rune(text[0])) {
		return "'" + text
	}
	return text
}
