//go:build unix

package main

import (
	"fmt"
	"slices"

	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/internal/hub/api"
)

// timedCommand is a line for the shell, in which the programs are on the PATH.
type timedCommand struct{ name, line string }

// These have no peer. Each line starts from the same state every time, and gets the variables that [bench.inputs] sets.
var otherCommands = []timedCommand{
	{"status", `cisave status --history "$STORE"`},
	{"status --out", `cisave status --history "$STORE" --out "$NEW"`},
	{"doctor", `cisave doctor -C "$PROJECT" --history "$STORE" --suite bench`},
	{"list", `cisave list exclude -C "$PROJECT" --plan "$PLAN" --runner pytest`},
	{"record", `cisave record -C "$PROJECT" --history "$NEW" --status passed --full "$REPORT"`},
	{"try", `cisave try -C "$PROJECT" --history "$NEW" -- cat shop/part0/item0.py`},
	{"explain", `cisave explain -C "$PROJECT" --history "$WATCHED" shop/part0/item0.py`},
	{"culprit", `cisave culprit -C "$PROJECT" --history "$NEW" --base "$BASE" -- git diff --quiet "$BASE"`},
	{"history export", `cisave history export --history "$STORE" "$NEW"`},
	{"history merge", `cisave history merge --history "$NEW" "$STORE"`},
	{"history prune", `cp -R "$STORE" "$NEW" && cisave history prune --history "$NEW" --runs 5`},
	{"lab features", `cisave-lab features "$DATA" --out "$NEW"`},
	{"lab train", `cisave-lab train "$DATA" --out "$NEW"`},
	{"lab eval --model", `cisave-lab eval "$DATA" --model default --out "$NEW"`},
	{"lab study", `cisave-lab study "$DATA" --folds 2 --out "$NEW"`},
	{"lab model import", `cisave-lab model import "$MODEL" --out "$NEW"`},
	{"lab faults", `cisave-lab faults -C "$PASSING" --count "$FAULTS" -- "$PYTHON" -m pytest -q`},
	{"hub plan", `cisave-hub plan -f "$COMPONENTS"`},
	{"hub test", `cisave-hub test "$LAST" -f "$COMPONENTS" --again --work "$NEW"`},
	{"hub users", `cisave-hub users "$FIRST@1"`},
	{"hub coverage", `cisave-hub coverage "$PROVIDER" "$COVERAGE" --user shop --source "$PROJECT" --strip /`},
	{"hub affected", `cd "$PROJECT" && cisave-hub affected "$PROVIDER"`},
	{"hub layer sign", `cisave-hub layer sign "$PROJECT/shop"`},
	{"hub layer capture", `cisave-hub layer capture "$PROJECT/shop" --base "$PROJECT/tests" --out "$NEW"`},
	{"hub layer apply", `mkdir "$NEW" && cisave-hub layer apply "$LAYER" "$NEW" --digest "$DIGEST"`},
	{"hub simulate", `cisave-hub simulate "$RELEASES" -f "$COMPONENTS"`},
	{"hub prune", `cp -R "$FILLED_HUB" "$NEW" && cisave-hub prune bench --days 1 --database "$NEW/hub.db"`},
}

// These have no input that could grow.
var fixedCommands = []timedCommand{
	{"lab demo", `cisave-lab demo`},
	{"lab model show", `cisave-lab model show default`},
	{"hub token create", `cisave-hub token create bench --database "$NEW"`},
	{"hub token list", `cisave-hub token list --database "$FILLED_HUB/hub.db"`},
	{"hub project", `cisave-hub project bench --database "$FILLED_HUB/hub.db"`},
}

func (c timedCommand) script() string { return `rm -rf "$NEW" && ` + c.line }

// commands times the commands that no other part does, on an input and on ten times as much.
func (b *bench) commands() {
	hub := b.serveHub(b.path("hub"))
	defer hub.stop()
	withHub := []string{"env", "CISAVE_HUB=" + hub.address, api.TokenVariable + "=" + hub.token}
	small := slices.Concat(withHub, b.inputs(1))
	large := slices.Concat(withHub, b.inputs(10))
	for _, command := range otherCommands {
		medians := b.alternate(append(small, command.script()), append(large, command.script()))
		b.compareGrowth(command.name, medians[0], medians[1])
	}
	for _, command := range fixedCommands {
		used := b.measure(append(small, command.script())...)
		b.printRow(command.name, report.Significant(used.Seconds)+" s", "", "", "", "")
		b.printRow("  its memory", report.Significant(used.Megabytes)+" MB", "", "", "", "")
	}
	waiting := max(5/b.shrink, 1)
	b.compareGrowth(fmt.Sprintf("history send, %d runs", 10*waiting), b.sendOutbox(waiting), b.sendOutbox(10*waiting))
}
