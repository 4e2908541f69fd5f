package githubruns

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 2 << 30
	// maxDepth leaves room for a list of pages, each with its list of runs.
	maxDepth = 3
)

// Read adds the runs in a file. It may hold a list of runs, a page of the REST API, or any number of either, one after
// another or in a list.
func (im *Importer) Read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return fmt.Errorf("%s is over 2 GiB; split it", path)
	}

	text := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	decoder := json.NewDecoder(bufio.NewReader(text))
	for valuesRead := 0; ; valuesRead++ {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) && valuesRead > 0 {
			return nil
		}
		if err != nil {
			const remedy = "save the runs with `gh run list --json` or `gh api`"
			return fmt.Errorf("%s is not JSON, or is cut short (%w); %s", path, err, remedy)
		}
		if err := im.addValue(value, 0); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
}

// addValue adds the runs in a JSON value that lies inside depth lists.
func (im *Importer) addValue(value json.RawMessage, depth int) error {
	// An object is a page, an error from GitHub or a single run. Its keys show which.
	var object struct {
		Runs    []json.RawMessage `json:"workflow_runs"`
		Message string
		savedRun
	}
	var err error
	if value[0] == '[' {
		err = json.Unmarshal(value, &object.Runs)
	} else {
		err = json.Unmarshal(value, &object)
	}
	switch {
	case err != nil:
		return fmt.Errorf("these are not workflow runs: %w", err)
	case depth > maxDepth:
		return errors.New("these are not workflow runs: the lists are nested too deep")
	case object.Message != "":
		return fmt.Errorf("this is an error from GitHub, not a list of runs: %.100q", object.Message)
	case object.Runs == nil:
		return im.add(object.savedRun)
	}

	for _, item := range object.Runs {
		if err := im.addValue(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}
