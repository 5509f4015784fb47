package network

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

const (
	// RuntimeVersion is the ONNX Runtime that scripts/onnxruntime.sh fetches. The
	// calibration and the tests hold for no other.
	RuntimeVersion = "1.24.3"
	// RuntimeFile is the library's name.
	RuntimeFile = "libonnxruntime.so.1"
)

var (
	loading sync.Mutex
	loaded  string
)

// LoadRuntime loads ONNX Runtime from a file. A process can hold only one.
func LoadRuntime(path string) error {
	// An absolute path keeps the dynamic loader from searching for another library.
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	loading.Lock()
	defer loading.Unlock()
	if loaded == path {
		return nil
	}
	if err := load(path); err != nil {
		return fmt.Errorf("%w\nhint: run scripts/onnxruntime.sh %s, or name ONNX Runtime %s's library in the setting runtime",
			err, filepath.Dir(path), RuntimeVersion)
	}
	loaded = path
	return nil
}

func load(path string) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("ONNX Runtime is missing: %w", err)
	}
	ort.SetSharedLibraryPath(path)
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		return fmt.Errorf("%s cannot be loaded as ONNX Runtime %s: %w", path, RuntimeVersion, err)
	}
	if version := ort.GetVersion(); version != RuntimeVersion {
		_ = ort.DestroyEnvironment() // the version is the error to report
		return fmt.Errorf("%s is ONNX Runtime %s, not %s", path, version, RuntimeVersion)
	}
	return ort.DisableTelemetry()
}
