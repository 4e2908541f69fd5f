//go:build unix

package integrations

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// asWorkflow wraps the action's steps in a workflow, since actionlint checks only the metadata of an action.
func asWorkflow(t *testing.T, composite string) string {
	var parsed action
	testenv.Check(t, yaml.Unmarshal([]byte(composite), &parsed))
	text := "on:\n  workflow_call:\n    inputs:\n"
	for name := range parsed.Inputs {
		text += "      " + name + ": {type: string}\n"
	}
	_, steps, _ := strings.Cut(composite, "using: composite\n")
	// An action may name its shell with an expression, and a workflow may not.
	steps = regexp.MustCompile(`shell: \$.*`).ReplaceAllString(steps, "shell: sh")
	return text + "jobs:\n job:\n  runs-on: ubuntu-latest\n  strategy: {matrix: {a: [1]}}\n" + steps
}

func TestLinters(t *testing.T) {
	composite := readFile(t, "action.yml")
	example := readFile(t, "integrations/github/workflow.yml")
	repo := gittest.New(t)
	repo.Commit("Start", files{
		"action.yml":                    composite,
		".goreleaser.yaml":              readFile(t, ".goreleaser.yaml"),
		".github/workflows/example.yml": strings.ReplaceAll(example, "cisave/cisave@main", "./"),
		".github/workflows/steps.yml":   asWorkflow(t, composite),
	})
	argsByLinter := map[string][]string{"actionlint": nil, "goreleaser": {"check"}}
	for program, args := range argsByLinter {
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
		cmd.Dir = repo.Dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v\n%s", program, err, out)
		}
	}
}
