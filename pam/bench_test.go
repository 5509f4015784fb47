package pam_test

import (
	"os/exec"
	"testing"

	"github.com/tacit-auth/tacit/pam/api"
)

// BenchmarkLogin times a whole process through libpam, the module and the agent,
// to a mock server that allows at once.
func BenchmarkLogin(b *testing.B) {
	socket := startAgent(b, startServer(b, api.Allow).socket)
	for b.Loop() {
		must(b, exec.Command(try, "--socket", socket).Run())
	}
}
