package importing

// This file records what an imported model was trained on, and calibrates it on other builds.

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/lab/faultdata"
	"github.com/cisave/cisave/internal/lab/featuretable"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/models"
	"github.com/cisave/cisave/train"
)

// readTraining describes a dataset, or a table with a column for the project.
func readTraining(path string, bundle *models.Bundle, model *models.Model) (*models.Training, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return trainingOfDataset(store.Dataset(path))
	}
	voters := store.VotersOfTable(path)
	if voters != "" && voters != featuretable.VotersDigest(bundle) && len(hybrid.ModelsBehind(model.Features())) > 0 {
		const text = "the risks and votes in %s are another bundle's, so the model would be served other " +
			"features than it was trained on; import into a copy of the bundle that `features --model` was given"
		return nil, fmt.Errorf(text, path)
	}
	return trainingOfTable(path)
}

func trainingOfDataset(dataset store.Dataset) (*models.Training, error) {
	projects, err := dataset.Projects()
	if err != nil {
		return nil, err
	}
	training := &models.Training{
		Origin:      models.FromImport,
		Fingerprint: datasets.Fingerprint(projects),
		Projects:    namesOf(projects),
		LastStart:   datasets.LastStart(projects),
	}
	training.Rows, _ = datasets.CountBuilds(projects)
	return training, nil
}

func trainingOfTable(path string) (*models.Training, error) {
	rows, err := parquetfile.OpenTable(path, "project")
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	training := &models.Training{Origin: models.FromImport}
	projects := map[string]bool{}
	projectColumn := rows.Require("project")
	starts := rows.Dates(rows.Column("started_at"), datasets.DetectDateOrder)
	lacksStart := false
	for rows.Scan() {
		training.Rows++
		projects[rows.Text(projectColumn)] = true
		start := starts.Read()
		lacksStart = lacksStart || start.IsZero() || start.DependsOnOrder()
		training.LastStart = later(training.LastStart, start.In(datasets.DayFirst))
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	if lacksStart {
		training.LastStart = time.Time{}
	}
	training.Projects = slices.Sorted(maps.Keys(projects))
	training.Fingerprint, err = cache.Digest(path)
	return training, err
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func namesOf(projects []*datasets.Project) []string {
	var names []string
	for _, project := range projects {
		names = append(names, project.Name)
	}
	return names
}

// calibrate uses only the projects that the model has not seen. On the others it would look safer than it is.
func calibrate(bundle *models.Bundle, options ModelOptions, notef func(format string, args ...any)) error {
	member := bundle.Member(options.Role)
	training := member.Training
	passedOver := 0
	hasSeen := func(project string) bool {
		if !training.HasSeen(project, options.Filter.Since) {
			return false
		}
		passedOver++
		return true
	}

	var err error
	if options.Role == models.TraceRisk {
		err = calibrateOnFaults(bundle, options, hasSeen)
	} else {
		err = calibrateOnBuilds(bundle, options, hasSeen)
	}
	if err != nil {
		return err
	}
	if passedOver > 0 {
		notef("%d projects of %s are left out, since the model was trained on them", passedOver, options.CalibrateOn)
	}
	if len(member.Calibration) == 0 {
		const text = "%s has fewer than %d mined failures that the model was not trained on; " +
			"calibrate on other projects, or on later builds with --since"
		return fmt.Errorf(text, options.CalibrateOn, train.MinCalibrationFailures)
	}
	return nil
}

func calibrateOnBuilds(bundle *models.Bundle, options ModelOptions, hasSeen func(project string) bool) error {
	projects, err := options.CalibrateOn.LoadSome(options.Filter)
	if err != nil {
		return err
	}
	projects = slices.DeleteFunc(projects, func(project *datasets.Project) bool { return hasSeen(project.Name) })
	training := bundle.Member(options.Role).Training
	training.CalibratedOn = namesOf(projects)
	if last := datasets.LastStart(projects); last.IsZero() || training.LastStart.IsZero() {
		training.LastStart = time.Time{}
	} else {
		training.LastStart = later(training.LastStart, last)
	}
	return train.Calibrate(bundle, options.Role, projects)
}

func calibrateOnFaults(bundle *models.Bundle, options ModelOptions, hasSeen func(project string) bool) error {
	projects, err := faultdata.Load(options.CalibrateOn, options.Filter)
	if err != nil {
		return err
	}
	projects = slices.DeleteFunc(projects, func(project replay.FaultProject) bool { return hasSeen(project.Name) })
	training := bundle.TraceRisk.Training
	for _, project := range projects {
		training.CalibratedOn = append(training.CalibratedOn, project.Name)
	}
	return train.CalibrateOnFaults(&bundle.TraceRisk, projects)
}
