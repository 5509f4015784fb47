// Command tacit-plugin-swipe is the swipe modality. The engine starts it.
package main

import (
	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe"
)

func main() {
	sdk.Serve(&swipe.Plugin{})
}
