//go:build unix

package integrations

import (
	"cmp"
	"regexp"
	"strings"
)

// contexts holds the values that GitHub's expressions can name.
type contexts map[string]string

var (
	expression = regexp.MustCompile(`\$\{\{.*?\}\}`)
	// Brackets that group follow a space or start the text, unlike those of a call.
	group = regexp.MustCompile(`(?:^| )\([^()]*\)`)
)

// expand replaces each ${{ expression }} in the text with its value.
func (c contexts) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		return c.evaluate(strings.Trim(found, "${}"))
	})
}

// evaluate returns the value of an expression, in which false is the empty string.
// It knows the operators ||, &&, == and !=, and one level of brackets.
func (c contexts) evaluate(text string) string {
	text = group.ReplaceAllStringFunc(text, func(found string) string {
		return " '" + c.evaluate(strings.Trim(found, " ()")) + "'"
	})
	for _, operator := range []string{"||", "&&", "==", "!="} {
		left, right, found := strings.Cut(text, operator)
		if found {
			return apply(operator, c.evaluate(left), c.evaluate(right))
		}
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "'") {
		return strings.Trim(text, "'")
	}
	if text == "always()" {
		return "true"
	}
	return c[text]
}

func apply(operator, left, right string) string {
	switch {
	case operator == "||":
		return cmp.Or(left, right)
	case operator == "&&" && left != "":
		return right
	case operator == "==" && left == right, operator == "!=" && left != right:
		return "true"
	}
	return ""
}
