// Package console tests the web console in a real browser, against a real daemon.
package console

import (
	"testing"

	"reeve/integration/browser"
)

func TestMain(m *testing.M) { browser.Main(m) }
