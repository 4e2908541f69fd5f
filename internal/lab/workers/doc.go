// Package workers runs the numbered tasks of a [Job], either in this process or on workers that take them from a
// Temporal server. The same method does each task in both cases, so the results are the same. Start at [Run].
//
// No data passes through Temporal. The command and its workers share a folder instead:
//
//  1. The command writes the job to a new folder, and starts a workflow that names the folder (dispatch.go).
//  2. The workflow schedules an activity for each task, and retries those whose worker dies (workflow.go).
//  3. A worker reads the job, does the task, and writes the result to the folder (serve.go).
//  4. The command reads the results and removes the folder (folder.go).
package workers
