package tablefit

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/train/trees"
)

func TestWhichColumnsAreFeatures(t *testing.T) {
	cases := []struct {
		name, table            string
		columns                Columns
		wantFeatures, wantText []string
	}{
		{
			name:         "the label, the weight, a dropped column and the index of pandas are not",
			table:        "Unnamed: 0,id,size,w,y\n0,7,1,1,1\n1,8,2,1,0\n",
			columns:      Columns{Label: "y", Weight: "w", Dropped: []string{"id"}},
			wantFeatures: []string{"size"},
		},
		{
			name:         "project and build together identify a row",
			table:        "project,build,size,y\np,1,1,failed\np,2,2,passed\n",
			columns:      Columns{Label: "y"},
			wantFeatures: []string{"size"},
		},
		{
			name:         "rows to train on have a weight, and columns that give the outcome away",
			table:        "project,build,y,weight,fold,seconds,size\np,1,1,2,0,9,1\np,2,0,2,1,60,2\n",
			columns:      Columns{Label: "y"},
			wantFeatures: []string{"size"},
		},
		{
			name:         "build alone is a feature, and so is an empty column",
			table:        "build,empty,y\n1,,true\n2,,false\n",
			columns:      Columns{Label: "y"},
			wantFeatures: []string{"build", "empty"},
		},
		{
			name:         "a column of mostly text is left out",
			table:        "note,size,y\nslow,1,1\nfast,2,0\n3,3,0\n",
			columns:      Columns{Label: "y"},
			wantFeatures: []string{"size"},
			wantText:     []string{"note"},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var text []string
			onTextColumn := func(name string) { text = append(text, name) }
			data := testenv.Must(readTable(testenv.WriteFile(t, "t.csv", c.table), c.columns, onTextColumn))(t)
			if !slices.Equal(data.features, c.wantFeatures) || !slices.Equal(text, c.wantText) {
				t.Errorf("the features are %q, and the text columns %q", data.features, text)
			}
		})
	}
}

// newRequest returns a request for three trees. Its clock advances by a second at each reading.
func newRequest(t *testing.T, table string) Request {
	var now time.Time
	return Request{
		Table:        testenv.WriteFile(t, "t.csv", table),
		Columns:      Columns{Label: "y", Weight: "w"},
		Learner:      trees.ForestSettings{Trees: 3, MinLeafRows: 1},
		Out:          testenv.WriteFile(t, "model.txt", "old"),
		OnTextColumn: func(string) {},
		Now: func() time.Time {
			now = now.Add(time.Second)
			return now
		},
	}
}

func TestRunWritesTheModel(t *testing.T) {
	request := newRequest(t, "size,w,y\n1,1,0\n2,2,1\n3,0,1\n")
	got := testenv.Must(Run(request))(t)

	// The row of weight zero is not counted.
	want := Result{Trees: 3, Rows: 2, Features: 1, Duration: time.Second}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	model := string(testenv.Must(os.ReadFile(request.Out))(t))
	if !strings.Contains(model, "feature_names=size\n") {
		t.Errorf("the model is:\n%s", model)
	}
}

func TestBadTablesLeaveTheOldModel(t *testing.T) {
	tablesByError := map[string]string{
		"row 3, column size":     "size,w,y\n1,1,0\noops,1,1\n",
		"is infinite":            "size,w,y\n1,1,0\ninf,1,1\n",
		"needs a label":          "size,w,y\n1,1,0\n2,1,\n",
		"is not a weight":        "size,w,y\n1,1,0\n2,-1,1\n",
		"must hold both classes": "size,w,y\n1,1,0\n2,0,1\n",
		"there are no features":  "w,y\n1,0\n1,1\n",
	}
	for want, table := range tablesByError {
		request := newRequest(t, table)
		_, err := Run(request)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
		if model := testenv.Must(os.ReadFile(request.Out))(t); string(model) != "old" {
			t.Errorf("%s: the model was replaced", want)
		}
	}
}
