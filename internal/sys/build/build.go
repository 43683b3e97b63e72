// Package build tells one build of piverify from another.
package build

import (
	"fmt"
	"hash/crc64"
	"io"
	"os"
	"sync"
)

// ID is the same for two executables with the same bytes, which a version number is not.
var ID = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc64.New(crc64.MakeTable(crc64.ECMA))
	size, err := io.Copy(sum, file)
	return fmt.Sprintf("%x-%d", sum.Sum64(), size), err
})
