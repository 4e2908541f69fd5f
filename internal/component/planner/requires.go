package planner

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// parseRequires returns every set of direct providers that a component's requires key allows, each sorted by name.
// An empty text allows one set, which is empty.
func parseRequires(text string, g *Graph) ([][]*Component, error) {
	if strings.TrimSpace(text) == "" {
		return [][]*Component{nil}, nil
	}
	e, err := parseExpression(text, g)
	if err != nil {
		return nil, err
	}
	choices, err := providerChoices(e)
	if err != nil {
		return nil, err
	}

	for i, choice := range choices {
		sorted := slices.SortedFunc(slices.Values(choice), compareNames)
		choices[i] = slices.Compact(sorted)
	}
	slices.SortFunc(choices, func(a, b []*Component) int { return slices.CompareFunc(a, b, compareNames) })
	return slices.CompactFunc(choices, slices.Equal), nil
}

func compareNames(a, b *Component) int {
	return strings.Compare(a.Name, b.Name)
}

// providerChoices multiplies an expression out: "a and (b xor c)" gives the choices {a, b} and {a, c}.
func providerChoices(e *expression) ([][]*Component, error) {
	switch {
	case e.isAtom() && e.passing == nil:
		return [][]*Component{{e.component}}, nil
	case e.operator == opXor:
		return choicesOfOne(e.operands)
	case e.operator == opAnd:
		return choicesOfAll(e.operands)
	default:
		return nil, errors.New("it may only join names with and and xor; anything else is a constraint")
	}
}

// choicesOfOne returns the choices of each operand, one after another.
func choicesOfOne(operands []*expression) ([][]*Component, error) {
	var all [][]*Component
	for _, operand := range operands {
		choices, err := providerChoices(operand)
		if err != nil {
			return nil, err
		}
		all = append(all, choices...)
	}
	return all, nil
}

// choicesOfAll returns every way to combine one choice of each operand.
func choicesOfAll(operands []*expression) ([][]*Component, error) {
	combinations := [][]*Component{nil}
	for _, operand := range operands {
		choices, err := providerChoices(operand)
		if err != nil {
			return nil, err
		}
		if len(combinations)*len(choices) > maxDependencies {
			return nil, fmt.Errorf("it allows more than the limit of %d choices", maxDependencies)
		}

		var extended [][]*Component
		for _, combination := range combinations {
			for _, choice := range choices {
				extended = append(extended, slices.Concat(combination, choice))
			}
		}
		combinations = extended
	}
	return combinations, nil
}
