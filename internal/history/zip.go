package history

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
)

// zipDetails returns gzipped JSON. Its exact bytes go into a run's ID, so any change to them changes every new ID.
//
// It writes one test at a time, since an encoder would hold the text of all of them in memory.
// Errors of writing are left to Close, which returns the first.
func zipDetails(details Details) ([]byte, error) {
	tests := details.Tests
	details.Tests = nil
	otherFields, err := json.Marshal(details)
	if err != nil {
		return nil, err
	}

	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	encoder := json.NewEncoder(writer)
	fmt.Fprint(writer, `{"tests":[`)
	for i := range tests {
		if i > 0 {
			fmt.Fprint(writer, ",")
		}
		if err := encoder.Encode(&tests[i]); err != nil {
			return nil, err
		}
	}
	fmt.Fprint(writer, "]")

	// The other fields continue the same object, so they go without their opening brace.
	if len(otherFields) > len("{}") {
		fmt.Fprint(writer, ",")
	}
	fmt.Fprintf(writer, "%s", otherFields[len("{"):])
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return zipped.Bytes(), nil
}

func zipJSON[T any](value T) ([]byte, error) {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if err := json.NewEncoder(writer).Encode(value); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return zipped.Bytes(), nil
}

// unzipJSON fails if the JSON is longer than maxBytes.
func unzipJSON[T any](zipped []byte, maxBytes int64) (T, error) {
	var value T
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return value, err
	}
	err = json.NewDecoder(io.LimitReader(reader, maxBytes)).Decode(&value)
	return value, err
}
