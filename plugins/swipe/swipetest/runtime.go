package swipetest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tacit-auth/tacit/plugins/swipe/network"
)

var fetchRuntime = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	folder := filepath.Join(root, ".build", "swipe")
	if out, err := exec.Command(filepath.Join(root, "scripts", "onnxruntime.sh"), folder).CombinedOutput(); err != nil { //nolint:gosec // the project's own script
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return filepath.Join(folder, network.RuntimeFile), nil
})

// Runtime returns the path of ONNX Runtime's library, which it fetches if need be.
func Runtime(t testing.TB) string {
	t.Helper()
	path, err := fetchRuntime()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
