package features

import (
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/models"
)

// Abdalkareem20Columns names that technique's features: the five rules, its
// own five groups, and the weighted terms that make the sixth.
func Abdalkareem20Columns(vocabulary []models.Term) []string {
	own := slices.Concat(ruleColumns, abdalkareem20Columns, termColumns(vocabulary))
	return append(names(own), filesColumn, fileAuthorsColumn)
}

// These words in a commit message show its purpose.
var (
	fixWords = []string{
		"fix", "fixes", "fixed", "fixing", "bug", "bugs", "bugfix", "hotfix", "defect", "wrong", "fail",
		"fails", "failing", "failure", "problem", "patch",
	}
	featureWords = []string{
		"add", "adds", "added", "adding", "new", "feature", "implement", "implements", "implemented",
		"create", "created", "initial", "support",
	}
	refactoringWords = []string{
		"refactor", "refactors", "refactored", "refactoring", "clean", "cleanup", "cleaned", "simplify",
		"rename", "renamed", "better", "improve", "improved",
	}
	testingWords = []string{
		"test", "tests", "testing", "spec", "specs", "junit", "coverage", "assert",
	}
	documentationWords = []string{
		"doc", "docs", "documentation", "document", "javadoc", "readme", "changelog", "typo", "comment",
		"comments",
	}
)

var abdalkareem20Columns = []column{
	// These measure the change's diffusion, as the number of files does.
	{"subsystems", distinctFiles(datasets.Subsystem)},
	{"directories", distinctFiles(func(path string) string { return path[:strings.LastIndexByte(path, '/')+1] })},
	{"entropy", entropy},
	// These measure its size.
	{"lines_added", total(func(f *datasets.FileChange) int { return f.Added })},
	{"lines_deleted", total(func(f *datasets.FileChange) int { return f.Deleted })},
	{"code_lines_before", total(func(f *datasets.FileChange) int { return f.CodeLinesBefore })},
	{"file_types", func(s *summary) float64 { return float64(len(s.extensions)) }},
	// These show its purpose.
	{"is_merge", func(s *summary) float64 { return Bit(s.Merges) }},
	{"is_fix", mentions(fixWords)},
	{"is_feature", mentions(featureWords)},
	{"is_refactoring", mentions(refactoringWords)},
	{"is_testing", mentions(testingWords)},
	{"is_documentation", mentions(documentationWords)},
	// These describe the files' past, as the number of their authors does.
	{"file_idle_days", fromAncestry(func(a *datasets.Ancestry) float64 { return a.FileIdleDays })},
	{"file_changes", fromAncestry(func(a *datasets.Ancestry) int { return a.FileChanges })},
	// These measure the author's experience.
	{"author_commits", fromAncestry(func(a *datasets.Ancestry) int { return a.AuthorCommits })},
	{"author_recent_commits", fromAncestry(func(a *datasets.Ancestry) float64 { return a.AuthorRecentCommits })},
	{"author_subsystem_commits", fromAncestry(func(a *datasets.Ancestry) int { return a.AuthorSubsystemCommits })},
}

// distinctFiles makes a column that counts the groups to which the changed files belong.
func distinctFiles(group func(path string) string) func(*summary) float64 {
	return func(s *summary) float64 {
		groups := map[string]bool{}
		previous := ""
		for i, file := range s.Files {
			// The paths are sorted, so most are in the group of the one before.
			if name := group(file.Path); i == 0 || name != previous {
				groups[name] = true
				previous = name
			}
		}
		return float64(len(groups))
	}
}

// entropy measures, in bits, how evenly the changed lines are spread over the files.
func entropy(s *summary) float64 {
	all := total(churn)(s)
	bits := 0.0
	for _, file := range s.Files {
		if share := float64(churn(file)) / all; share > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// churn counts the lines that were added or deleted.
func churn(file *datasets.FileChange) int { return file.Added + file.Deleted }

// mentions makes a column that is 1 if a commit message has any of the words.
func mentions(words []string) func(*summary) float64 {
	return func(s *summary) float64 {
		return Bit(slices.ContainsFunc(words, func(word string) bool { return s.termCount(word) > 0 }))
	}
}

// termColumns gives each term's share of the messages' words, times its inverse document frequency.
func termColumns(vocabulary []models.Term) []column {
	columns := make([]column, len(vocabulary))
	for i, term := range vocabulary {
		columns[i] = column{"term_" + term.Word, func(s *summary) float64 {
			return float64(s.termCount(term.Word)) / float64(max(s.termTotal, 1)) * term.IDF
		}}
	}
	return columns
}
