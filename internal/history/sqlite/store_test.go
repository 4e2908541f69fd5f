package sqlite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestSayingTheSameThingTwiceStoresOneRun(t *testing.T) {
	store := Store{Path: t.TempDir()}
	steps := []struct {
		minute int
		status history.Status
		want   history.Delivery
	}{
		{minute: 1, status: history.Failed, want: history.Added},
		{minute: 2, status: history.Failed, want: history.Duplicate},
		{minute: 3, status: history.Passed, want: history.Added},
		{minute: 4, status: history.Failed, want: history.Added},
		{minute: 64, status: history.Failed, want: history.Duplicate},
		{minute: 65, status: history.Failed, want: history.Added},
	}
	for _, step := range steps {
		elapsed := time.Duration(step.minute) * time.Minute
		record := historytest.FullRun(0, "main", step.status)
		record.StartedAt = record.StartedAt.Add(elapsed)
		record.Seconds = new(elapsed.Seconds())
		receipt := testenv.Must(store.Add(t.Context(), record))(t)
		if receipt.Delivery != step.want {
			t.Errorf("at minute %d, the delivery is %v", step.minute, receipt.Delivery)
		}
	}
}

func TestOnlyPreparingMakesTheStoreAndHidesItFromGit(t *testing.T) {
	store := Store{Path: filepath.Join(t.TempDir(), DefaultFolder)}
	past := testenv.Must(store.Past(t.Context(), historytest.Suite, "main"))(t)
	if _, err := os.Stat(store.Path); err == nil || past.History == nil || len(past.Recent) > 0 {
		t.Errorf("reading an absent store made it, or gave %+v", past)
	}

	store.Prepare(t.Context())
	testenv.Must(os.Stat(filepath.Join(store.Path, "history.db")))(t)
	ignored := testenv.Must(os.ReadFile(filepath.Join(store.Path, ".gitignore")))(t)
	if string(ignored) != "*\n" {
		t.Errorf("git ignores %q", ignored)
	}
}

func TestAnUnreadableStoreNamesItsRemedy(t *testing.T) {
	store := Store{Path: testenv.WriteFile(t, "history.db", "This is no database.")}
	_, err := store.Past(t.Context(), historytest.Suite, "main")
	if err == nil || !strings.Contains(err.Error(), "restore the store") {
		t.Errorf("got %v", err)
	}
}
