package importing

import (
	"cmp"
	"path/filepath"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/changes"
	"github.com/cisave/cisave/internal/repo/mine"
	"github.com/cisave/cisave/internal/repo/source"
)

// ChangesOptions says how to read folders of changes.
type ChangesOptions struct {
	// Project names the project of every folder. If it is empty, each folder is named after its project.
	Project   string
	DateOrder datasets.DateOrder
}

// ChangesReport counts the commits that were read, and the builds that they describe.
type ChangesReport struct {
	Commits int `json:"commits"`
	// AlreadyMined counts the commits for which the dataset has fuller facts, which it keeps.
	AlreadyMined int `json:"already_mined"`
	// Builds counts the builds of the folders' projects.
	Builds int `json:"builds"`
	// Described counts those of them whose commit the dataset now has.
	Described int `json:"described_builds"`
}

// Changes imports folders with tables of changed paths. It writes each folder's commits before it reads the next.
func (im Importer) Changes(folders []string, options ChangesOptions) (ChangesReport, error) {
	existing, err := im.existingProjects()
	if err != nil {
		return ChangesReport{}, err
	}

	var report ChangesReport
	foldersWithoutBuilds := 0
	step := im.Progress(len(folders))
	for _, folder := range folders {
		commits, err := changes.Read(folder, kindByPath, options.DateOrder)
		if err != nil {
			return ChangesReport{}, err
		}
		// A folder that is given as "." has its name only in its absolute path.
		absolute, err := filepath.Abs(folder)
		if err != nil {
			return ChangesReport{}, err
		}

		project := datasets.Project{Name: cmp.Or(options.Project, datasets.ProjectOf(absolute))}
		if known := datasets.FindProject(existing, project.Name); known != nil {
			project = *known
		} else {
			foldersWithoutBuilds++
		}
		if err := im.addCommits(project, commits, &report); err != nil {
			return ChangesReport{}, err
		}
		step()
	}

	if foldersWithoutBuilds > 0 {
		im.Notef("the dataset has no builds yet for %d of these folders; "+
			"their changes are kept, under the folders' names", foldersWithoutBuilds)
	}
	return report, nil
}

// kindByPath classifies a file as mining would, but without its content.
func kindByPath(path string) datasets.FileKind {
	return source.KindOf(path, nil)
}

// addCommits stores the commits that the dataset has not mined in full, and counts them in report.
// It takes a copy of the project, so that the project's commits can be freed when it returns.
func (im Importer) addCommits(
	project datasets.Project, commits map[string]*datasets.Commit, report *ChangesReport,
) error {
	minerVersion, err := im.Dataset.MinerVersion(project.Name)
	if err != nil {
		return err
	}
	if err := im.Dataset.ReadCommits(&project); err != nil {
		return err
	}

	report.Commits += len(commits)
	for id, commit := range commits {
		stored := project.Commits[id]
		if stored != nil && !stored.Incomplete {
			report.AlreadyMined++
		} else {
			project.Commits[id] = commit
		}
	}
	report.Builds += len(project.Builds)
	for _, build := range project.Builds {
		if project.Commits[build.Commit] != nil {
			report.Described++
		}
	}

	// Commits from an older miner keep its version, so that the next `mine` still replaces them.
	return im.Dataset.WriteCommits(&project, cmp.Or(minerVersion, mine.Version))
}
