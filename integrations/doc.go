// Package integrations holds the GitHub action's scripts and the example
// pipelines. Its tests run them against fakes of the two services.
package integrations
