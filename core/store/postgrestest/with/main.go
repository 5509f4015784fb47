// Command with runs a command whose tests use a private PostgreSQL server in place of SQLite:
//
//	go run ./core/store/postgrestest/with go test ./oidc
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"os/signal"

	"github.com/tacit-auth/tacit/core/store/postgrestest"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: with COMMAND [ARGUMENT...]")
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C ends the command, and then the server is cleared away.
	server, err := postgrestest.Start("", "fsync=off")
	if err != nil {
		log.Fatal(err)
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...) //nolint:gosec // Running it is the point.
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), postgrestest.Variable+"="+server.URL), os.Stdout, os.Stderr
	if err := errors.Join(cmd.Run(), server.Close()); err != nil {
		log.Fatal(err)
	}
}
