package train

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/models"
)

// Command is a learner in another program. It is split into words as a shell would split it. The program reads the
// Parquet table that stands for {rows}, and writes a LightGBM or XGBoost model to the file that stands for {model}.
type Command string

const (
	rowsPlaceholder  = "{rows}"
	modelPlaceholder = "{model}"
)

// Check reports a command that cannot work, without running it.
func (c Command) Check() error {
	_, err := c.words("", "")
	return err
}

func (c Command) words(rowsFile, modelFile string) ([]string, error) {
	if !strings.Contains(string(c), rowsPlaceholder) || !strings.Contains(string(c), modelPlaceholder) {
		return nil, errors.New("the command must have {rows} and {model} in it, as in 'python fit.py {rows} {model}'")
	}
	words, err := shell.Fields(string(c), os.Getenv)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("%q is no single command; put pipes and the like in a script", c)
	}
	replacer := strings.NewReplacer(rowsPlaceholder, rowsFile, modelPlaceholder, modelFile)
	for i, word := range words {
		words[i] = replacer.Replace(word)
	}
	return words, nil
}

// fit runs the program once. Its model may read any of the table's features.
func (c Command) fit(table store.FeatureTable) (*models.Model, error) {
	folder, err := cleanup.NewFolder()
	if err != nil {
		return nil, err
	}
	defer folder.Remove()

	// XGBoost chooses its format by the extension, and LightGBM ignores that.
	rowsFile := filepath.Join(folder.Path, "rows.parquet")
	modelFile := filepath.Join(folder.Path, "model.json")
	words, err := c.words(rowsFile, modelFile)
	if err != nil {
		return nil, err
	}
	if err := table.Write(rowsFile); err != nil {
		return nil, err
	}
	// No fit can be cancelled. An interrupt reaches the program by itself, as that is in our process group.
	learner := exec.CommandContext(context.Background(), words[0], words[1:]...)
	if output, err := learner.CombinedOutput(); err != nil {
		const shownBytes = 4000
		return nil, fmt.Errorf("the learner failed: %w\n%s", err, output[max(0, len(output)-shownBytes):])
	}

	model, err := models.Load(modelFile)
	if err == nil {
		_, err = model.Bind(table.Columns)
	}
	if err != nil {
		return nil, fmt.Errorf("the learner left no usable model in {model}: %w", err)
	}
	return model, nil
}
