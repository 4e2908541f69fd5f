// Package integrations holds the scripts of the GitHub action, and the example pipelines for GitHub and GitLab.
// Start reading at github/common.sh, which explains how the action keeps the history.
//
// Its only Go code is the tests, which run those files against fakes of the two services (fake*_test.go).
// Each test commits to a small project (project_test.go), triggers pipelines, and checks which of its tests ran.
package integrations
