// Package faultdata keeps, in a dataset, what the tests made of faults in a project's commits.
//
// Start reading at [Commit]. It holds traces and not features, so that a model can learn new features without any test
// being run again. [Load] works out what a pipeline would have known of each fault.
package faultdata

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/runner"
)

// Version is the format of a commit's file. It is the file's first byte.
const Version = 1

// Commit is a commit that passed, and the faults that were tried in it.
type Commit struct {
	Project, ID string
	// Age counts the first parents between the newest commit that was recorded and this one.
	Age int
	// Trace is the encoded trace of the pass.
	Trace  []byte
	Faults []Fault
}

// Fault is a change to a commit, and a run of the tests that evidence selected for it.
type Fault struct {
	// IsSeeded means that one token was changed. Otherwise the commit's own changes to source were undone.
	IsSeeded bool
	// Difference is from the commit's trace. Steps and Tests are a request's Commits and Tests.
	Difference evidence.Difference
	Steps      []*datasets.Commit
	Tests      []datasets.TestID
	// Failed means that the command did.
	Failed  bool
	Results []runner.CaseResult
}

// Write replaces a file with the commit.
func (c *Commit) Write(path string) error {
	return atomicfile.Write(path, func(out io.Writer) error {
		if _, err := out.Write([]byte{Version}); err != nil {
			return err
		}
		compressor, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1))
		if err != nil {
			return err
		}
		return errors.Join(gob.NewEncoder(compressor).Encode(c), compressor.Close())
	})
}

// Read reads what [Commit.Write] wrote.
func Read(path string) (*Commit, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	damaged := fmt.Errorf("%s is damaged; delete it, and record its commit again with `cisave-lab faults --out`", path)
	var version [1]byte
	if _, err := io.ReadFull(file, version[:]); err != nil {
		return nil, damaged
	}
	if version[0] > Version {
		const text = "%s has format version %d, and this cisave reads up to %d; upgrade cisave"
		return nil, fmt.Errorf(text, path, version[0], Version)
	}
	decompressor, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decompressor.Close()

	commit := &Commit{}
	if err := gob.NewDecoder(decompressor).Decode(commit); err != nil {
		return nil, damaged
	}
	return commit, nil
}
