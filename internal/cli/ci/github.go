package ci

import (
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"strings"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job"
)

// tellGitHub sets the step's outputs and summary. Outside a workflow it prints the outputs.
func tellGitHub(env cli.Env, plan job.Plan) error {
	risk := ""
	if plan.Risk != nil {
		risk = fmt.Sprintf("%.4f", *plan.Risk)
	}
	// None of these holds a user's text.
	outputs := fmt.Sprintf("action=%s\nfull=%t\nskip=%t\nrisk=%s\n", plan.Action, plan.Full, plan.Action == infer.Skip, risk)
	if env.Getenv("GITHUB_OUTPUT") == "" {
		fmt.Fprint(env.Stdout, outputs)
	}
	return errors.Join(appendTo(env.Getenv("GITHUB_OUTPUT"), outputs), appendTo(env.Getenv("GITHUB_STEP_SUMMARY"), stepSummary(plan)))
}

func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, text)
	return errors.Join(err, file.Close())
}

// stepSummary puts users' text only in pre blocks, escaped, where GitHub reads no Markdown and makes no links.
func stepSummary(plan job.Plan) string {
	var out strings.Builder
	block := func(lines []string) {
		const maxBytes = 250 << 10 // GitHub drops a summary of over 1 MiB.
		start := out.Len()
		out.WriteString("<pre>")
		for i, line := range lines {
			if out.Len()-start > maxBytes {
				fmt.Fprintf(&out, "and %d more, which the plan file lists\n", len(lines)-i)
				break
			}
			out.WriteString(html.EscapeString(strings.Join(strings.Fields(line), " ")) + "\n")
		}
		out.WriteString("</pre>\n\n")
	}
	title := map[infer.Action]string{infer.Run: "everything runs", infer.Partial: "some tests run", infer.Skip: "no test runs"}
	fmt.Fprintf(&out, "### cisave: %s\n\n", title[plan.Action])
	block(plan.Reasons)

	var running, leftOut []string
	for _, test := range plan.Tests {
		if line := fmt.Sprintf("%q: %s", test.File, test.Reason); test.Run && !test.WouldSkip {
			running = append(running, line)
		} else {
			leftOut = append(leftOut, line)
		}
	}
	if len(leftOut) == 0 {
		return out.String()
	}
	verb := "Left out"
	if plan.Full {
		verb = "Would have been left out"
	}
	for _, list := range []struct {
		title string
		lines []string
	}{{"Needed", running}, {verb, leftOut}} {
		if len(list.lines) > 0 {
			fmt.Fprintf(&out, "<details><summary>%s: %d of %d test files</summary>\n\n", list.title, len(list.lines), len(plan.Tests))
			block(list.lines)
			out.WriteString("</details>\n\n")
		}
	}
	return out.String()
}
