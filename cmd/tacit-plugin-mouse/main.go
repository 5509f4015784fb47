// Command tacit-plugin-mouse is the mouse modality. The engine starts it.
package main

import (
	"github.com/tacit-auth/tacit/plugins/mouse"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

func main() {
	sdk.Serve(&mouse.Plugin{})
}
