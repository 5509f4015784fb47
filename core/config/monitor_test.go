package config_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit-auth/tacit/core/config"
)

func TestAMistakeInTheMonitorTableIsNamedWithItsLine(t *testing.T) {
	for line, want := range map[string]string{
		`listen = "8471"`:           "must be ADDRESS:PORT",
		`listen = "127.0.0.1:8470"`: "the address that browsers reach",
		`drain = "soon"`:            "not a duration",
		`drain = "5m"`:              "a minute or less",
		`log_format = "xml"`:        "must be text or json",
		`log_level = "loud"`:        "must be debug, info, warn or error",
	} {
		if _, err := config.Parse("f", []byte("[monitor]\n"+line)); err == nil || !strings.HasPrefix(err.Error(), "f:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
	c, err := config.Parse("f", []byte("[monitor]\nlog_level = 'WARN'\nlog_format = 'JSON'"))
	if err != nil || c.Monitor.Level() != slog.LevelWarn || c.Monitor.LogFormat != "json" {
		t.Errorf("upper case gave %+v, %v", c, err)
	}
}

func TestAReloadRefusesByNameWhatCannotChange(t *testing.T) {
	const base = "issuer = 'https://a.example'\ntrusted_proxies = ['10.0.0.1']\n"
	file := filepath.Join(t.TempDir(), "f")
	running, err := config.Parse(file, []byte(base))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		strings.Replace(base, "a.example", "b.example", 1): ":1: issuer cannot change",
		strings.Replace(base, "10.0.0.1", "10.0.0.2", 1):   "",

		base + "listen = '127.0.0.1:1'":                   ":3: listen cannot change",
		base + "tls_cert = 'c'\ntls_key = 'k'":            ":3: tls_cert cannot change",
		base + "data = '.'":                               ":3: data cannot change",
		base + "key_file = 'k'":                           ":3: key_file cannot change",
		base + "database = 'postgres://u:hunter2@db/one'": ":3: database cannot change",
		base + "audit_retention = '48h'":                  ":3: audit_retention cannot change",
		base + "host = 'another-name'":                    ":3: host cannot change",
		base + "host_socket = 's'":                        ":3: host_socket cannot change",
		base + "[monitor]\nlisten = ':1'":                 ":4: monitor.listen cannot change",
		base + "[monitor]\nlog_format = 'json'":           ":4: monitor.log_format cannot change",
		base + "[monitor]\nlog_level = 'debug'":           "",
		base + "data = '/var/lib/tacit'":                  "",
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := running.Reread()
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
