package planner

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The operators of an expression. They may be written in any letter case.
const (
	opAnd     = "and"
	opOr      = "or"
	opXor     = "xor"
	opNot     = "not"
	opImplies = "implies"
)

const maxTokens = 2000

var (
	keywords = []string{opAnd, opOr, opXor, opNot, opImplies}
	// A token is a word, a comparison, or any other single character.
	tokenPattern = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9._+-]*|[<>!=]=?|\S`)
)

// An expression is either an operator with its operands, or an atom.
// An atom is a component's name, which a comparison with a version may follow.
type expression struct {
	operator string
	operands []*expression

	// component is set in an atom only.
	component *Component
	// passing says, for each of the component's versions, whether it passes the comparison.
	// It is nil if the atom has no comparison.
	passing []bool
}

func (e *expression) isAtom() bool {
	return e.component != nil
}

// A parser reads this grammar by recursive descent:
//
//	list = term { ("and" | "or" | "xor" | "implies") term }
//	term = "not" term | "(" list ")" | atom
//	atom = NAME [ ("=" | "==" | "!=" | "<" | "<=" | ">" | ">=") VERSION ]
type parser struct {
	graph *Graph
	// tokens holds those that have not been read yet.
	tokens []string
}

func parseExpression(text string, g *Graph) (*expression, error) {
	tokens := tokenPattern.FindAllString(text, maxTokens+1)
	if len(tokens) > maxTokens {
		return nil, fmt.Errorf("it is longer than the limit of %d words", maxTokens)
	}

	p := &parser{graph: g, tokens: tokens}
	e, err := p.parseList()
	if err != nil {
		return nil, err
	}
	if len(p.tokens) > 0 {
		return nil, fmt.Errorf("%q is out of place; join parts with %s", p.tokens[0], strings.Join(keywords, ", "))
	}
	return e, nil
}

// next reads a token. At the end of the text it returns "".
func (p *parser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

// accept reads the next token if it is one of those wanted, and returns it in lower case. Otherwise it returns "".
func (p *parser) accept(wanted ...string) string {
	if len(p.tokens) == 0 || !slices.Contains(wanted, strings.ToLower(p.tokens[0])) {
		return ""
	}
	return strings.ToLower(p.next())
}

// parseList reads terms that one and the same operator joins.
// No operator takes precedence over another, since the readers of a file would not agree on which does.
func (p *parser) parseList() (*expression, error) {
	list := &expression{}
	for {
		term, err := p.parseTerm()
		if err != nil {
			return nil, err
		}
		list.operands = append(list.operands, term)

		operator := p.accept(opAnd, opOr, opXor, opImplies)
		if operator == "" {
			break
		}
		// The meaning of "a implies b implies c" also depends on brackets.
		if list.operator != "" && (operator != list.operator || operator == opImplies) {
			return nil, fmt.Errorf("%q follows %q; say with brackets which binds first", operator, list.operator)
		}
		list.operator = operator
	}

	if len(list.operands) == 1 {
		return list.operands[0], nil
	}
	return list, nil
}

func (p *parser) parseTerm() (*expression, error) {
	switch p.accept(opNot, "(") {
	case opNot:
		operand, err := p.parseTerm()
		if err != nil {
			return nil, err
		}
		return &expression{operator: opNot, operands: []*expression{operand}}, nil
	case "(":
		list, err := p.parseList()
		if err != nil {
			return nil, err
		}
		if p.accept(")") == "" {
			return nil, errors.New("a bracket is not closed")
		}
		return list, nil
	default:
		return p.parseAtom()
	}
}

func (p *parser) parseAtom() (*expression, error) {
	c, err := p.graph.Find(p.next())
	if err != nil {
		return nil, err
	}
	atom := &expression{component: c}
	comparison := p.accept("=", "==", "!=", "<", "<=", ">", ">=")
	if comparison == "" {
		return atom, nil
	}

	release, err := p.graph.ParseRelease(c.Name + "@" + p.next())
	if err != nil {
		return nil, err
	}
	bound := slices.Index(c.Versions, release.Version)
	for version := range c.Versions {
		atom.passing = append(atom.passing, compare(version, comparison, bound))
	}
	return atom, nil
}

func compare(version int, comparison string, bound int) bool {
	switch comparison {
	case "!=":
		return version != bound
	case "<":
		return version < bound
	case "<=":
		return version <= bound
	case ">":
		return version > bound
	case ">=":
		return version >= bound
	default:
		return version == bound
	}
}
