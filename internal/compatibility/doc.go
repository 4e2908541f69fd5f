// Package compatibility has only tests. They check that today's code still reads
// the files that a release wrote, which testdata/README.md describes.
package compatibility
