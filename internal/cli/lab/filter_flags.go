package lab

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
)

// filterFlags adds the flags that choose some of a dataset's projects and builds.
func filterFlags(cmd *cobra.Command, filter *datasets.Filter, sinceUsage string) {
	flags := cmd.Flags()
	flags.StringSliceVar(&filter.Projects, "project", nil,
		"use only these projects, by name or glob; one that starts with ! is left out")
	flags.Var((*date)(&filter.Since), "since", sinceUsage)
	flags.Var((*date)(&filter.Until), "until", "use only the builds that started before this date")
}

const usualSinceUsage = "use only the builds that started on or after this date"

// date is a flag's day, in UTC, or its exact time.
type date time.Time

func (d *date) Set(text string) error {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if when, err := time.Parse(layout, text); err == nil {
			*d = date(when)
			return nil
		}
	}
	return errors.New("write a date as 2024-01-31, or a time as 2024-01-31T09:00:00Z")
}

func (d *date) String() string {
	if time.Time(*d).IsZero() {
		return ""
	}
	return time.Time(*d).Format(time.RFC3339)
}

func (*date) Type() string { return "date" }
