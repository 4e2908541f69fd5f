package planner

import "fmt"

// A constraint must hold in every configuration that has its owner.
// It sees only the owner and what the owner is built on: an atom about any other component is false.
type constraint struct {
	text  string
	owner *Component
	root  *expression
	atoms []*expression
}

func parseConstraint(text string, owner *Component, g *Graph) (*constraint, error) {
	root, err := parseExpression(text, g)
	if err != nil {
		return nil, err
	}

	atoms := atomsOf(root)
	for _, atom := range atoms {
		if !owner.reachable.has(atom.component) {
			return nil, fmt.Errorf("%s is not built on %s; give the constraint to a component that is built on both",
				owner.Name, atom.component.Name)
		}
	}
	return &constraint{text: text, owner: owner, root: root, atoms: atoms}, nil
}

// atomsOf returns the atoms of an expression, breadth first.
func atomsOf(root *expression) []*expression {
	var atoms []*expression
	queue := []*expression{root}
	for len(queue) > 0 {
		e := queue[0]
		queue = append(queue[1:], e.operands...)
		if e.isAtom() {
			atoms = append(atoms, e)
		}
	}
	return atoms
}

// truth is a value of three-valued logic, with which a constraint is judged before a configuration is complete.
// The values are ordered so that "and" gives the least of its operands, and "or" the greatest.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func (t truth) negated() truth {
	switch t {
	case no:
		return yes
	case yes:
		return no
	default:
		return unknown
	}
}

// atomJudge gives the truth of an atom.
type atomJudge func(atom *expression) truth

func (e *expression) evaluate(judge atomJudge) truth {
	switch e.operator {
	case opNot:
		return e.operands[0].evaluate(judge).negated()
	case opImplies:
		premise := e.operands[0].evaluate(judge)
		conclusion := e.operands[1].evaluate(judge)
		return max(premise.negated(), conclusion)
	case opAnd:
		least := yes
		for _, operand := range e.operands {
			least = min(least, operand.evaluate(judge))
		}
		return least
	case opOr:
		greatest := no
		for _, operand := range e.operands {
			greatest = max(greatest, operand.evaluate(judge))
		}
		return greatest
	case opXor:
		return exactlyOne(e.operands, judge)
	default:
		return judge(e)
	}
}

func exactlyOne(operands []*expression, judge atomJudge) truth {
	var count [yes + 1]int
	for _, operand := range operands {
		count[operand.evaluate(judge)]++
	}

	switch {
	case count[yes] > 1:
		return no
	case count[unknown] > 0:
		return unknown
	case count[yes] == 1:
		return yes
	default:
		return no
	}
}
