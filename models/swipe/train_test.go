package swipe_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe/swipetest"
)

var (
	train  = flag.Bool("train", false, "test the training, which installs PyTorch")
	update = flag.Bool("update", false, "with -train, replace the motion model that the plugin's tests use")
)

// record writes the traces of generated people, with motion readings.
func record(t *testing.T) string {
	t.Helper()
	actions := map[sdk.Action]string{sdk.Down: "down", sdk.Move: "move", sdk.Up: "up"}
	sensors := map[sdk.Sensor]string{sdk.Accelerometer: "accelerometer", sdk.Gyroscope: "gyroscope"}
	root := t.TempDir()
	for seed := range uint64(18) {
		person, folder := swipetest.NewPerson(seed), filepath.Join(root, fmt.Sprint(seed))
		if err := os.Mkdir(folder, 0o755); err != nil {
			t.Fatal(err)
		}
		for day := range uint64(2) {
			text := []byte("t_ms,source,event,x,y,z,width,height\n")
			touches := person.Swipes(swipetest.Directions(2*seed+day, 50), swipetest.Phone)
			for _, e := range touches {
				text = fmt.Appendf(text, "%.2f,touch,%s,%.2f,%.2f,,%v,%v\n", e.T, actions[e.Action], e.X, e.Y, e.Width, e.Height)
			}
			for _, m := range person.Motion(touches) {
				text = fmt.Appendf(text, "%.2f,motion,%s,%.2f,%.2f,%.2f,,\n", m.T, sensors[m.Sensor], m.X, m.Y, m.Z)
			}
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("day%d.csv", day)), text, 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	return root
}

func TestTrainingThatIsKilledResumesAndEndsTheSame(t *testing.T) {
	if !*train {
		t.Skip("it needs PyTorch: run go test ./models/swipe -train")
	}
	data, whole, resumed := record(t), t.TempDir(), t.TempDir()
	command := func(out string) *exec.Cmd {
		cmd := exec.Command("./train.sh", "configs/motion.toml", out, data)
		cmd.Env = append(os.Environ(), "TACIT_SWIPE_WORK="+filepath.Join(out, "work"))
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return cmd
	}
	finish := func(out string) string {
		output, err := command(out).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	finish(whole)

	killed := command(resumed)
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	for checkpoints := []string(nil); checkpoints == nil; time.Sleep(5 * time.Millisecond) {
		checkpoints, _ = filepath.Glob(filepath.Join(resumed, "work", "*", "fold0.pt"))
	}
	if err := syscall.Kill(-killed.Process.Pid, syscall.SIGKILL); err != nil || killed.Wait() == nil {
		t.Fatalf("the training was not interrupted: %v", err)
	}
	if output := finish(resumed); strings.Contains(output, " 0/150") || !strings.Contains(output, " 150/150") {
		t.Errorf("the training did not carry on from its checkpoint:\n%s", output)
	}

	for _, name := range []string{"swipeformer.onnx", "calibration.bin", "reference.f32"} {
		want, err := os.ReadFile(filepath.Join(whole, name))
		if got, _ := os.ReadFile(filepath.Join(resumed, name)); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s differs after the interruption: %v", name, err)
		}
		if *update {
			if err := os.WriteFile(filepath.Join("../../plugins/swipe/testdata/motion", name), want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}
