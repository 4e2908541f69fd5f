package mining

import "time"

const (
	// checkpointInterval bounds the work that is lost if the process is killed.
	checkpointInterval = 20 * time.Second
	// Each save writes all of the commits so far. To keep that a small part of the work, the time until the next save
	// is at least this many times what the last one took.
	workPerSave = 20
)

// checkpointer saves unfinished work from time to time.
type checkpointer struct {
	save func() error
	now  func() time.Time
	due  time.Time
}

func newCheckpointer(save func() error, now func() time.Time) *checkpointer {
	return &checkpointer{save: save, now: now, due: now().Add(checkpointInterval)}
}

func (c *checkpointer) saveIfDue() error {
	started := c.now()
	if started.Before(c.due) {
		return nil
	}
	err := c.save()
	finished := c.now()
	c.due = finished.Add(max(checkpointInterval, workPerSave*finished.Sub(started)))
	return err
}
