package planner

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	keywords = []string{"and", "or", "xor", "not", "implies"}
	token    = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9._+-]*|[<>!=]=?|\S`)
)

// expression is an operator on parts or, without any, a component.
type expression struct {
	operator string
	parts    []*expression

	component *Component
	// versions says which pass a comparison. It is nil if any does.
	versions []bool
}

type parser struct {
	graph  *Graph
	tokens []string
}

func parse(text string, g *Graph) (*expression, error) {
	const maxTokens = 2000
	p := &parser{g, token.FindAllString(text, maxTokens+1)}
	if len(p.tokens) > maxTokens {
		return nil, fmt.Errorf("it is longer than the limit of %d words", maxTokens)
	}
	e, err := p.list()
	if err == nil && len(p.tokens) > 0 {
		err = fmt.Errorf("%q is out of place; join parts with %s", p.tokens[0], strings.Join(keywords, ", "))
	}
	return e, err
}

// accept takes the next token if it is one of those given.
func (p *parser) accept(wanted ...string) (taken string) {
	if len(p.tokens) > 0 && slices.Contains(wanted, strings.ToLower(p.tokens[0])) {
		taken = strings.ToLower(p.tokens[0])
		p.tokens = p.tokens[1:]
	}
	return taken
}

func (p *parser) next() (taken string) {
	if len(p.tokens) > 0 {
		taken = p.tokens[0]
		p.tokens = p.tokens[1:]
	}
	return taken
}

// list gives no operator precedence over another, since readers would not agree on it.
func (p *parser) list() (*expression, error) {
	e := &expression{}
	for {
		part, err := p.term()
		if err != nil {
			return nil, err
		}
		switch operator := p.accept("and", "or", "xor", "implies"); {
		case operator == "" && e.operator == "":
			return part, nil
		case operator == "":
			e.parts = append(e.parts, part)
			return e, nil
		case e.operator != "" && (operator != e.operator || operator == "implies"):
			return nil, fmt.Errorf("%q follows %q; say with brackets which binds first", operator, e.operator)
		default:
			e.operator = operator
			e.parts = append(e.parts, part)
		}
	}
}

func (p *parser) term() (*expression, error) {
	switch p.accept("not", "(") {
	case "not":
		part, err := p.term()
		return &expression{operator: "not", parts: []*expression{part}}, err
	case "(":
		e, err := p.list()
		if err == nil && p.accept(")") == "" {
			err = errors.New("a bracket is not closed")
		}
		return e, err
	}
	c, err := p.graph.Find(p.next())
	comparison := p.accept("=", "==", "!=", "<", "<=", ">", ">=")
	if err != nil || comparison == "" {
		return &expression{component: c}, err
	}
	bound, err := p.graph.ParseRelease(c.Name + "@" + p.next())
	e := &expression{component: c}
	at := slices.Index(c.Versions, bound.Version)
	for v := range c.Versions {
		if comparison == "!=" {
			e.versions = append(e.versions, v != at)
		} else {
			e.versions = append(e.versions, (v == at && strings.Contains(comparison, "=")) || (v < at && comparison[0] == '<') || (v > at && comparison[0] == '>'))
		}
	}
	return e, err
}

// parseRequires returns every set of direct providers that the AND and XOR nodes allow.
func parseRequires(text string, g *Graph) ([][]*Component, error) {
	if strings.TrimSpace(text) == "" {
		return [][]*Component{nil}, nil
	}
	e, err := parse(text, g)
	if err != nil {
		return nil, err
	}
	choices, err := e.choices()
	compare := func(a, b *Component) int { return strings.Compare(a.Name, b.Name) }
	for i := range choices {
		choices[i] = slices.Compact(slices.SortedFunc(slices.Values(choices[i]), compare))
	}
	slices.SortFunc(choices, func(a, b []*Component) int { return slices.CompareFunc(a, b, compare) })
	return slices.CompactFunc(choices, slices.Equal), err
}

func (e *expression) choices() (all [][]*Component, err error) {
	switch {
	case e.component != nil && e.versions == nil:
		return [][]*Component{{e.component}}, nil
	case e.operator == "and":
		all = [][]*Component{nil}
	case e.operator != "xor":
		return nil, errors.New("it may only join names with and and xor; anything else is a constraint")
	}
	for _, part := range e.parts {
		choices, err := part.choices()
		if err != nil {
			return nil, err
		}
		if e.operator == "xor" {
			all = append(all, choices...)
			continue
		}
		if len(all)*len(choices) > maxRelations {
			return nil, fmt.Errorf("it allows more than the limit of %d choices", maxRelations)
		}
		var product [][]*Component
		for _, before := range all {
			for _, choice := range choices {
				product = append(product, slices.Concat(before, choice))
			}
		}
		all = product
	}
	return all, nil
}

// constraint binds every configuration that holds its owner, and sees only the owner and what that is built on.
type constraint struct {
	text  string
	owner *Component
	root  *expression
	atoms []*expression
}

func parseConstraint(text string, owner *Component, g *Graph) (*constraint, error) {
	root, err := parse(text, g)
	if err != nil {
		return nil, err
	}
	c := &constraint{text: text, owner: owner, root: root}
	for pending := []*expression{root}; len(pending) > 0; pending = append(pending[1:], pending[0].parts...) {
		if e := pending[0]; e.component != nil && !owner.below.has(e.component) {
			return nil, fmt.Errorf("%s is not built on %s; give the constraint to a component that is built on both", owner.Name, e.component.Name)
		} else if e.component != nil {
			c.atoms = append(c.atoms, e)
		}
	}
	return c, nil
}

// truth is ordered so that "and" is the least of its parts, and "or" the greatest.
type truth int8

const (
	no truth = iota - 1
	unknown
	yes
)

func (e *expression) evaluate(atom func(*expression) truth) truth {
	if e.component != nil {
		return atom(e)
	}
	least := yes
	greatest := no
	yeses := 0
	unknowns := 0
	for i, part := range e.parts {
		t := part.evaluate(atom)
		if e.operator == "not" || (e.operator == "implies" && i == 0) {
			t = -t
		}
		least = min(least, t)
		greatest = max(greatest, t)
		if t == yes {
			yeses++
		} else if t == unknown {
			unknowns++
		}
	}
	switch {
	case e.operator == "and":
		return least
	case e.operator != "xor":
		return greatest
	case yeses > 1 || yeses+unknowns == 0:
		return no
	case unknowns > 0:
		return unknown
	}
	return yes
}
