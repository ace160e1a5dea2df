// Reeve runs coding-agent workflows that a person can trust unattended. This one
// binary is the command line, the daemon, each built-in plugin and the sandbox's helper.
package main

import (
	"embed"
	"os"
	"runtime"

	"reeve/host/cli"
	"reeve/plugins/engine/acp"
	"reeve/plugins/engine/native"
	"reeve/plugins/provider/anthropic"
	"reeve/plugins/provider/gemini"
	"reeve/plugins/provider/openai"
	"reeve/plugins/provider/scripted"
	"reeve/routes"
	"reeve/sdk/engine"
	"reeve/sdk/provider"
)

// sdk is what `reeve plugin new` copies. Only a file at the module's root can embed it.
//
//go:embed go.mod go.sum schema/transcript sdk/proto/*.go sdk/proto/*.proto
//go:embed sdk/plugin sdk/provider sdk/engine
//go:embed sdk/launch sdk/conformance sdk/providertest sdk/enginetest sdk/internal/plugintest
var sdk embed.FS

func main() {
	os.Exit(cli.Main(cli.Wiring{
		Routes:     routes.New,
		FileSchema: routes.FileSchema,
		SDK:        sdk,
		Plugins: map[string]func(){
			"engine/acp":         func() { engine.ServeWrapper(acp.New()) },
			"engine/native":      serveNative,
			"provider/anthropic": func() { provider.Serve(anthropic.New) },
			"provider/gemini":    func() { provider.Serve(gemini.New) },
			"provider/openai":    func() { provider.Serve(openai.New) },
			"provider/scripted":  func() { provider.Serve(scripted.New) },
		},
	}))
}

func serveNative() {
	runtime.GOMAXPROCS(1) // it only passes messages on, and a second thread costs more in wake-ups than it saves
	engine.Serve(native.New())
}
