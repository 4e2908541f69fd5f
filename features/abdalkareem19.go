package features

import "github.com/cisave/cisave/datasets"

// Rules is a set of Abdalkareem19's five rules for changes that need no build. A file under one is "excused".
type Rules uint8

// A file falls under a rule, or under NoRule.
const (
	OnlyComments Rules = 1 << iota
	OnlyFormatting
	NonSourceFile
	MetaFile
	VersionRelease
	NoRule
)

// RulesFor returns the rules that excuse a file. Unlike the original tool, it
// excuses no configuration, and no document that a test reads.
func RulesFor(file *datasets.FileChange) (rules Rules) {
	switch {
	case file.Kind == datasets.Meta && !file.UsedByTest:
		return MetaFile
	case file.Kind.Harmless() && !file.UsedByTest:
		return NonSourceFile
	case file.Edit&datasets.Content != 0:
		return NoRule
	}
	if file.Edit&datasets.Comments != 0 {
		rules |= OnlyComments
	}
	if file.Edit&datasets.Formatting != 0 {
		rules |= OnlyFormatting
	}
	if file.Edit&datasets.Version != 0 {
		rules |= VersionRelease
	}
	return rules
}

// Abdalkareem19 returns the rules that the changed files fall under.
func Abdalkareem19(change *Change) (rules Rules) {
	for _, file := range change.Files {
		rules |= RulesFor(file)
	}
	return rules
}

// Skip reports whether there are changed files, and each falls under a rule.
func (r Rules) Skip() bool { return r != 0 && r&NoRule == 0 }

// ruleColumn is 1 if the change can be skipped and the rule is among the reasons.
func ruleColumn(name string, rule Rules) column {
	return column{name, func(s *summary) float64 { return Bit(s.rules.Skip() && s.rules&rule != 0) }}
}

var ruleColumns = []column{
	ruleColumn("rule_comments", OnlyComments),
	ruleColumn("rule_formatting", OnlyFormatting),
	ruleColumn("rule_non_source", NonSourceFile),
	ruleColumn("rule_meta", MetaFile),
	ruleColumn("rule_version", VersionRelease),
}
