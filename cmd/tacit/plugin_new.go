package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/tacit-auth/tacit/core/config"
)

//go:embed scaffold
var scaffold embed.FS

const modulePath = "github.com/tacit-auth/tacit"

var requireBlock = regexp.MustCompile(`(?ms)^require \(.*?^\)\n`)

func newPluginCommand() *cobra.Command {
	var source string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a working Go plugin, with tests, into the new folder NAME",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			if !config.IsPluginName(name) {
				return fmt.Errorf("%q is not a plugin's name\nhint: a name is up to 32 lower-case letters, digits and dashes, such as tempo", name)
			}
			if self, err := os.Executable(); source == "" && err == nil {
				if _, _, err := readModule(filepath.Dir(filepath.Dir(self))); err == nil {
					source = filepath.Dir(filepath.Dir(self))
				}
			}
			files, err := scaffoldFiles(name, source)
			if err != nil {
				return err
			}
			if err := os.Mkdir(name, 0o755); err != nil { //nolint:gosec // It is source code.
				return fmt.Errorf("%w\nhint: choose another name, or another folder to work in", err)
			}
			for file, content := range files {
				if err := os.WriteFile(filepath.Join(name, file), content, 0o644); err != nil { //nolint:gosec // It is source code.
					return err
				}
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s/. Next:\n  cd %[1]s\n  go mod tidy\n  go test\n  go build\n  tacit plugin test ./tacit-plugin-%[1]s\n", name)
			return nil
		},
	}
	cmd.Flags().StringVar(&source, "sdk", "", "take the SDK from the clone of Tacit in `FOLDER`; by default, the one that tacit was built in, or else the published module")
	return cmd
}

// readModule returns the go.mod and go.sum of a clone of Tacit.
func readModule(dir string) (mod, sum []byte, err error) {
	mod, err = os.ReadFile(filepath.Join(dir, "go.mod"))
	if err == nil && !bytes.HasPrefix(mod, []byte("module "+modulePath+"\n")) {
		err = errors.New("it holds another module")
	}
	if err == nil {
		sum, err = os.ReadFile(filepath.Join(dir, "go.sum"))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s is not a clone of Tacit: %w", dir, err)
	}
	return mod, sum, nil
}

// scaffoldFiles pins a clone's own dependencies, so that the plugin builds wherever Tacit does.
func scaffoldFiles(name, source string) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	fields := map[string]string{"Name": name, "Module": modulePath}
	if source != "" {
		var mod []byte
		if mod, files["go.sum"], err = readModule(source); err != nil {
			return nil, err
		}
		if fields["SDK"], err = filepath.Abs(source); err != nil {
			return nil, err
		}
		fields["Requires"] = strings.Join(requireBlock.FindAllString(string(mod), -1), "\n")
	}
	for _, t := range template.Must(template.ParseFS(scaffold, "scaffold/*.tmpl")).Templates() {
		var text bytes.Buffer
		if err := t.Execute(&text, fields); err != nil {
			return nil, err
		}
		files[strings.TrimSuffix(t.Name(), ".tmpl")] = text.Bytes()
	}
	return files, nil
}
