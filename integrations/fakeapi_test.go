//go:build unix

package integrations

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/testenv"
)

type object = map[string]any

// runScript stands in for actions/github-script, whose Node.js is the runner's and not on the job's path.
func (j *runningJob) runScript(s runningStep) bool {
	routes := j.apiRoutes()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		j.requests++
		if s.broken || slices.Contains(j.run.broken, j.name+" "+filepath.Base(r.URL.Path)) {
			http.Error(w, "the rate limit is exceeded", http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	defer server.Close()
	variables := append(slices.Clone(s.variables),
		"GITHUB_API_URL="+server.URL,
		"INPUT_SCRIPT="+s.with["script"],
		"NODE="+testenv.Program(j.t, "node"),
	)
	return j.shell("sh", j.workspace, `"$NODE" "$GITHUB_ACTION_PATH/integrations/testdata/github-script.js"`, variables)
}

func (g *gitHub) apiRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	answer := func(route string, body func(*http.Request) object) {
		routes.HandleFunc("GET /repos/o/r/actions/"+route, func(w http.ResponseWriter, r *http.Request) {
			testenv.Check(g.t, json.NewEncoder(w).Encode(body(r)))
		})
	}
	answer("caches", g.listCaches)
	answer("artifacts", g.listArtifacts)
	answer("runs/{id}", func(r *http.Request) object {
		return object{"event": g.runs[g.number(r.PathValue("id"))-1].event}
	})
	routes.HandleFunc("GET /repos/o/r/actions/artifacts/{id}/zip", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/zip")
		archive := zip.NewWriter(w)
		err := archive.AddFS(os.DirFS(g.artifacts[g.number(r.PathValue("id"))-1].folder))
		testenv.Check(g.t, errors.Join(err, archive.Close()))
	})
	return routes
}

func (g *gitHub) number(text string) int {
	return testenv.Must(strconv.Atoi(text))(g.t)
}

// listCaches shows caches of any version.
func (g *gitHub) listCaches(r *http.Request) object {
	found := []object{}
	for _, c := range g.caches {
		if c.ref == r.FormValue("ref") && strings.HasPrefix(c.key, r.FormValue("key")) {
			found = append(found, object{"key": c.key})
		}
	}
	return object{"actions_caches": found}
}

func (g *gitHub) listArtifacts(r *http.Request) object {
	found := []object{}
	for _, a := range slices.Backward(g.artifacts) {
		if a.name != r.FormValue("name") {
			continue
		}
		run := object{"id": a.run, "repository_id": 1, "head_repository_id": 1}
		if g.runs[a.run-1].fromFork {
			run["head_repository_id"] = 2
		}
		found = append(found, object{"id": a.id, "expired": false, "workflow_run": run})
	}
	size := g.number(r.FormValue("per_page"))
	start := min((g.number(r.FormValue("page"))-1)*size, len(found))
	return object{"artifacts": found[start:min(start+size, len(found))]}
}
