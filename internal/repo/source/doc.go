// Package source reads what cisave needs from a file's path and text: its
// kind, what it imports, and whether two versions differ in more than comments.
//
// Every guess errs on the side of "this matters". A file that a scanner cannot
// follow is never called cosmetic, and an unfamiliar path is never called harmless.
//
// A file is read in two steps. [ScannerFor] and [Scanner.Scan] turn its text into [Facts], which do not
// depend on its folder. [KindOf] and [LinksOf] then combine those facts with its path.
//
// # Adding a language
//
// Each language is one file, such as lang_go.go, that fills in a definition. Start reading at language.go, which
// describes that type and holds the one list of languages. No other file tests for a particular language.
// To add one, write its file, add it to that list, and raise mine.Version, since mined facts will change.
package source
