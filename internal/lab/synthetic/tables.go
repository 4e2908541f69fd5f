package synthetic

import (
	"fmt"
	"strings"
	"time"
)

const buildsHeader = "tr_build_id,gh_project_name,git_trigger_commit,git_branch,gh_is_pr,gh_pull_req_num," +
	"gh_build_started_at,tr_status,tr_duration,tr_log_tests_failed\n"

// buildRows returns a project's rows for the table that starts with buildsHeader.
func buildRows(project string, builds []build, commitIDs []string) string {
	var rows strings.Builder
	for _, b := range builds {
		commit := commitIDs[b.number-1]
		isPullRequest := b.pullRequest != 0
		started := commitTime(b.number).Format(time.DateTime)
		status := outcome(b.failed)
		fmt.Fprintf(&rows, "%d,%s,%s,main,%t,%d,%s,%s,%d,%s\n",
			b.number, project, commit, isPullRequest, b.pullRequest, started, status, b.seconds, b.failedTest)
	}
	return rows.String()
}

// testResultsTable returns a table of results in which each module's test takes twice as long as the one before.
// Together they take a little less than their build.
func testResultsTable(builds []build) string {
	var rows strings.Builder
	rows.WriteString("build,test,seconds,outcome\n")
	for _, b := range builds {
		for module := range modules {
			test := testPath(module)
			seconds := float64(b.seconds<<module) / (1 << modules)
			fmt.Fprintf(&rows, "%d,%s,%.3f,%s\n", b.number, test, seconds, outcome(test == b.failedTest))
		}
	}
	return rows.String()
}

func outcome(failed bool) string {
	if failed {
		return "failed"
	}
	return "passed"
}
