package server

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/store"
)

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// addLayer first copies the body to a file, since nothing is stored under a digest until it is known to have it.
func (s *server) addLayer(r *request) (api.Receipt, error) {
	r.allowTimeForLargeBody()
	body, err := r.limitedBody(api.MaxLayerBytes)
	if err != nil {
		return api.Receipt{}, err
	}
	file, err := os.CreateTemp("", "cisave-layer-")
	if err != nil {
		return api.Receipt{}, err
	}
	defer os.RemoveAll(file.Name())
	defer file.Close()

	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), body)
	if err != nil {
		return api.Receipt{}, err
	}
	digest := fmt.Sprintf("sha256:%x", hash.Sum(nil))
	if digest != r.PathValue("digest") {
		return api.Receipt{}, invalid("the body has the digest %s, which is not the one named", digest)
	}
	isNew, err := s.store.AddLayer(r.Context(), r.project, digest, io.NewSectionReader(file, 0, size))
	return api.Receipt{ID: digest, New: isNew}, err
}

var errNoSuchLayer = api.Refuse(http.StatusNotFound, "the project has no such layer")

// sendLayer also answers HEAD.
func (s *server) sendLayer(r *request) error {
	digest := r.PathValue("digest")
	if !digestPattern.MatchString(digest) {
		return errNoSuchLayer
	}
	size, err := s.store.LayerSize(r.Context(), r.project, digest)
	if errors.Is(err, store.ErrNoLayer) {
		return errNoSuchLayer
	}
	if err != nil {
		return err
	}

	r.startSendingBytes(size)
	if r.Method == http.MethodHead {
		return nil
	}
	if err := s.store.CopyLayer(r.Context(), r.writer, r.project, digest, size); err != nil {
		panic(http.ErrAbortHandler) // It is too late for a status, so the connection is broken off.
	}
	return nil
}

// startSendingBytes prepares for an answer that is a layer or a trace.
func (r *request) startSendingBytes(size int64) {
	r.allowTimeForLargeBody()
	header := r.writer.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Length", strconv.FormatInt(size, 10))
}

// allowTimeForLargeBody extends the connection's deadlines. If that fails, the usual ones hold.
func (r *request) allowTimeForLargeBody() {
	controller := http.NewResponseController(r.writer)
	deadline := time.Now().Add(api.LayerTimeout)
	_ = controller.SetReadDeadline(deadline)
	_ = controller.SetWriteDeadline(deadline)
}
