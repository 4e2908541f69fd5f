//go:build unix

package integrations

import (
	"archive/zip"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/testenv"
)

// object is a JSON object in an answer of the API.
type object = map[string]any

// runScript stands in for actions/github-script, whose Node.js is the runner's and not on the job's path.
func (j *runningJob) runScript(s runningStep) bool {
	routes := j.apiRoutes()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		j.requests++
		endpoint := filepath.Base(r.URL.Path)
		if s.broken || j.isBroken(endpoint) {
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
	const script = `"$NODE" "$GITHUB_ACTION_PATH/integrations/testdata/github-script.js"`
	return j.shell("sh", j.workspace, script, variables)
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
		id := g.number(r.PathValue("id"))
		return object{"event": g.runByID(id).event}
	})
	routes.HandleFunc("GET /repos/o/r/actions/artifacts/{id}/zip", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/zip")
		archive := zip.NewWriter(w)
		id := g.number(r.PathValue("id"))
		testenv.Check(g.t, archive.AddFS(os.DirFS(g.artifacts[id-1].folder)))
		testenv.Check(g.t, archive.Close())
	})
	return routes
}

func (g *gitHub) number(text string) int {
	return testenv.Must(strconv.Atoi(text))(g.t)
}

// listCaches lists the caches of every version, unlike a restore.
func (g *gitHub) listCaches(r *http.Request) object {
	found := []object{}
	for _, c := range g.caches {
		if c.ref == r.FormValue("ref") && strings.HasPrefix(c.key, r.FormValue("key")) {
			found = append(found, object{"key": c.key})
		}
	}
	return object{"actions_caches": found}
}

// listArtifacts returns one page of the artifacts with a name, the newest first.
func (g *gitHub) listArtifacts(r *http.Request) object {
	found := []object{}
	for _, a := range slices.Backward(g.artifacts) {
		if a.name != r.FormValue("name") {
			continue
		}
		run := object{"id": a.run, "repository_id": 1, "head_repository_id": 1}
		if g.runByID(a.run).fromFork {
			run["head_repository_id"] = 2
		}
		found = append(found, object{"id": a.id, "expired": false, "workflow_run": run})
	}

	page := g.number(r.FormValue("page"))
	pageSize := g.number(r.FormValue("per_page"))
	start := min((page-1)*pageSize, len(found))
	end := min(start+pageSize, len(found))
	return object{"artifacts": found[start:end]}
}
