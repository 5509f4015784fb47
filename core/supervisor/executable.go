package supervisor

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const prefix = "tacit-plugin-"

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// executable is a plugin's file as it was at Start.
type executable struct {
	path     string // absolute, so that PATH is never searched
	checksum []byte
}

func find(spec Spec) (executable, error) {
	if !validName.MatchString(spec.Name) {
		return executable{}, fmt.Errorf("%q is not a plugin's name\nhint: a name has letters, digits, - and _, such as mouse", spec.Name)
	}
	path, err := locate(spec)
	if err != nil {
		return executable{}, fmt.Errorf("plugin %s: %w", spec.Name, err)
	}
	sum, err := checksum(path)
	if errors.Is(err, fs.ErrNotExist) {
		return executable{}, fmt.Errorf("plugin %s: %s does not exist\nhint: %s", spec.Name, path, found(filepath.Dir(path)))
	}
	if err != nil {
		return executable{}, fmt.Errorf("plugin %s: %w", spec.Name, err)
	}
	return executable{path, sum}, nil
}

func locate(spec Spec) (string, error) {
	if spec.Path != "" {
		return filepath.Abs(spec.Path)
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return filepath.Join(filepath.Dir(self), prefix+spec.Name), err
}

func checksum(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return nil, fmt.Errorf("%s is not an executable file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}

func found(dir string) string {
	entries, _ := os.ReadDir(dir) // an unreadable folder offers no plugins either
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry.Name(), prefix); ok && validName.MatchString(name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return "that folder holds no plugins; in a source tree, `make build` makes them"
	}
	return "the plugins in that folder are: " + strings.Join(names, ", ")
}
