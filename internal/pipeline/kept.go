package pipeline

import (
	"bytes"
	"encoding/json"
)

// decodeKept reads what an earlier run has saved as JSON. It returns the zero value if that is missing or damaged.
func decodeKept[T any](data []byte) (kept T) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if decoder.UseNumber(); decoder.Decode(&kept) != nil {
		return *new(T)
	}
	return kept
}
