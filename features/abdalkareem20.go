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
	return append(names(slices.Concat(ruleColumns, abdalkareem20Columns, termColumns(vocabulary))), filesColumn, fileAuthorsColumn)
}

var abdalkareem20Columns = []column{
	// Diffusion, with the number of files.
	{"subsystems", distinctFiles(datasets.Subsystem)},
	{"directories", distinctFiles(func(path string) string { return path[:strings.LastIndexByte(path, '/')+1] })},
	{"entropy", entropy},
	// Size.
	{"lines_added", total(func(f *datasets.FileChange) int { return f.Added })},
	{"lines_deleted", total(func(f *datasets.FileChange) int { return f.Deleted })},
	{"code_lines_before", total(func(f *datasets.FileChange) int { return f.CodeLinesBefore })},
	{"file_types", func(s *summary) float64 { return float64(len(s.extensions)) }},
	// Purpose.
	{"is_merge", func(s *summary) float64 { return Bit(s.Merges) }},
	{"is_fix", mentions("fix fixes fixed fixing bug bugs bugfix hotfix defect wrong fail fails failing failure problem patch")},
	{"is_feature", mentions("add adds added adding new feature implement implements implemented create created initial support")},
	{"is_refactoring", mentions("refactor refactors refactored refactoring clean cleanup cleaned simplify rename renamed better improve improved")},
	{"is_testing", mentions("test tests testing spec specs junit coverage assert")},
	{"is_documentation", mentions("doc docs documentation document javadoc readme changelog typo comment comments")},
	// History, with the files' authors.
	{"file_idle_days", fromAncestry(func(h *datasets.Ancestry) float64 { return h.FileIdleDays })},
	{"file_changes", fromAncestry(func(h *datasets.Ancestry) int { return h.FileChanges })},
	// Experience.
	{"author_commits", fromAncestry(func(h *datasets.Ancestry) int { return h.AuthorCommits })},
	{"author_recent_commits", fromAncestry(func(h *datasets.Ancestry) float64 { return h.AuthorRecentCommits })},
	{"author_subsystem_commits", fromAncestry(func(h *datasets.Ancestry) int { return h.AuthorSubsystemCommits })},
}

func distinctFiles(group func(path string) string) func(*summary) float64 {
	return func(s *summary) float64 {
		groups := map[string]bool{}
		for _, file := range s.Files {
			groups[group(file.Path)] = true
		}
		return float64(len(groups))
	}
}

// entropy is that of the changed lines' spread over the files, in bits.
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

func churn(file *datasets.FileChange) int { return file.Added + file.Deleted }

func mentions(keywords string) func(*summary) float64 {
	words := strings.Fields(keywords)
	return func(s *summary) float64 {
		return Bit(slices.ContainsFunc(words, func(word string) bool { return s.termCounts[word] > 0 }))
	}
}

// termColumns gives each term's share of the messages' words, times its inverse document frequency.
func termColumns(vocabulary []models.Term) []column {
	columns := make([]column, len(vocabulary))
	for i, term := range vocabulary {
		columns[i] = column{"term_" + term.Word, func(s *summary) float64 {
			return float64(s.termCounts[term.Word]) / float64(max(s.termTotal, 1)) * term.IDF
		}}
	}
	return columns
}
